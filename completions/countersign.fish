# Completion for agent and approve. Copy this file to ~/.config/fish/conf.d/.

complete -c agent -c approve -s C -l workspace -xa '(__fish_complete_directories)'
complete -c agent -c approve -l state-dir -xa '(__fish_complete_directories)'
complete -c agent -c approve -l json -l version -l help

complete -c agent -n __fish_use_subcommand -fa 'fix try doctor mcp'
complete -c agent -l test -r
complete -c agent -l command -l bug -l model -l host -l max-steps -l budget -x
complete -c agent -l provider -xa 'ollama openai'
complete -c agent -l engine -xa 'auto model search'
complete -c agent -l explain -l keep -l edit-tests -l unconfined-trials -l continue

complete -c approve -n __fish_use_subcommand -a 'list log reject undo redo message export'
complete -c approve -l approve -l interactive -l patch
complete -c approve -l only -r
complete -c approve -n '__fish_seen_subcommand_from reject' -l reason -x
