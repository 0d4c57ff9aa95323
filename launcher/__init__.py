"""A whole cluster on this machine, from the installed programs: for `bin/cluster`, tests and benchmarks."""
