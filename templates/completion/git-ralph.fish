# Completion of `git-ralph` for fish, whose completion of git uses it for `git ralph` too.

function __git_ralph_candidates
    set -l typed (commandline -opc)
    set -l word (commandline -ct)
    set -l option (string match -r -- '^--[^=]+=' "$word")
    set -l asked
    for before in $typed[2..-1] "$word"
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
