"""`python -m whyso` is the `whyso` command."""

from whyso.app.cli.main import main

if __name__ == "__main__":
    main()
