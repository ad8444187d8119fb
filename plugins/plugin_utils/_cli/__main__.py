"""Runs the command from a checkout, without installing it."""

from .main import main

if __name__ == "__main__":
    main()
