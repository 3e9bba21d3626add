"""`python -m invoiceflow`, which is how `serve` starts its child processes."""

from invoiceflow.cli import main

main()
