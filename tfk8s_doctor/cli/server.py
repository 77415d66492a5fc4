"""`tfk8s-doctor server`"""

import click


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # some editors add it
def command() -> None:
    """Run the language server, for an editor.

    It speaks over standard input and output, and shows what `hook` would find in unsaved files.
    """
    from tfk8s_doctor.server.protocol import serve  # slow to import, and `--help` loads this file

    serve()
