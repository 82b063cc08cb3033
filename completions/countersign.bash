# Completion for agent and approve. Source this file from ~/.bashrc. In zsh, run
# "autoload -U bashcompinit && bashcompinit" first.
#
# It is static on purpose: pressing Tab never runs either program.

complete -o default -W 'fix try doctor mcp --workspace --state-dir --json --version --help --test --command --bug --model --host --provider --engine --max-steps --budget --explain --keep --edit-tests --unconfined-trials --continue' agent
complete -o default -W 'list log reject undo redo message export --workspace --state-dir --json --version --help --approve --interactive --patch --only --reason' approve
