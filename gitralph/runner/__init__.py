"""The loop, one iteration, the merge queue and the finish. It emits events and prints nothing."""
