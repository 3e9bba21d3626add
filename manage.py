#!/usr/bin/env python
"""The `invoiceflow` command, under the name that Django users expect."""

from invoiceflow.cli import main

if __name__ == "__main__":
    main()
