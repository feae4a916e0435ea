"""The benchmarks, one to a module. run.py makes each a subcommand, named as its module is but with dashes.

A module has `add_arguments(parser)`, and `run(arguments)`, which yields its tables. It times by timer.py or
support/timer.hpp, and ends through `checks.require` if the libraries disagree. Its docstring's first line
is its help. The product's results are more than tables, so that module has `main(arguments)`.
"""
