# Completion for agent and approve. Dot-source this file from your $PROFILE.

Register-ArgumentCompleter -Native -CommandName agent -ScriptBlock {
    param($word)
    -split 'fix try doctor mcp --workspace --state-dir --json --version --help --test --command --bug --model --host --provider --engine --max-steps --budget --explain --keep --edit-tests --unconfined-trials --continue' -like "$word*"
}

Register-ArgumentCompleter -Native -CommandName approve -ScriptBlock {
    param($word)
    -split 'list log reject undo redo message export --workspace --state-dir --json --version --help --approve --interactive --patch --only --reason' -like "$word*"
}
