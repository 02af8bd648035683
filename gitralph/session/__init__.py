"""A session's refs, stored state, history, worktree and lock."""
