#!/usr/bin/env python
from negotiation.cli import main

if __name__ == "__main__":
    main()
