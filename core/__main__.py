"""`python -m hashrig`."""

from hashrig.cli.main import main

if __name__ == "__main__":
    main()
