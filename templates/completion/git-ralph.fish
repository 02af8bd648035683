# Completion of `git ralph` and `git-ralph` for fish. Its completion of git asks that of git-ralph.

function __git_ralph_candidates
    set -l typed (commandline -opc)
    set -l program (contains --index -- git-ralph $typed; or contains --index -- ralph $typed; or echo 1)
    set -e typed[1..$program]
    set -l word (commandline -ct)
    set -l option (string match -r -- '^--[^=]+=' "$word")
    set -l asked
    for before in $typed "$word"
        set -a asked --word $before
    end
    for line in (git-ralph completion $asked 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path "$word"
        else if test -n "$line"
            printf '%s\n' "$option$line"
        end
    end
end

complete --command git-ralph --no-files --arguments '(__git_ralph_candidates)'

# This version fails to ask. It is why the file is installed in conf.d, which is read at every start.
if test "$version" = 3.6.0
    complete --command git --condition '__fish_git_using_command ralph' --no-files \
        --arguments '(__git_ralph_candidates)'
end
