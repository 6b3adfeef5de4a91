import json

import click

from benchmarks.runtime import measure, show


@click.command()
@click.option("--peer", "peers", type=(str, click.Path(exists=True)), multiple=True, help="A name and an HSA library.")
@click.option("--json", "record", type=click.File("w"), help="Also write the seconds here.")
def main(peers, record):
    results = measure(dict(peers))
    show(results)
    if record:
        json.dump(results, record, indent=1)


main()
