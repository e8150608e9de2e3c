"""Single-row updates at the source, one a transaction, by pgbench."""

import contextlib
import re
import subprocess

from harness import PG_BIN

from .site import TABLES

_PGBENCH_GONE = """
select not exists (select from pg_stat_activity where application_name = 'pgbench')
"""


def _command(site, choice, change, flags):
    """`choice` is the script's lines that set :table and :id."""
    update = f"update {{}} set {change} where id = :id;"
    if len(site.names) > TABLES:
        # A branch for each table would cost pgbench more than parsing costs the server.
        protocol, lines = "simple", [update.format("t:table")]
    else:
        protocol, lines = "prepared", []
        for number, name in enumerate(site.names):
            lines += [rf"\if :table = {number}", update.format(name), r"\endif"]
    script = site.folder / "pgbench.sql"
    script.write_text("\n".join([*choice, *lines, ""]))
    options = f"--no-vacuum --protocol={protocol} {flags}".split()
    return [PG_BIN / "pgbench", *options, "--file", script, site.source.url]


def burst(site, transactions, rows):
    """Updates at random among each table's first rows, at full speed. Returns the rate."""
    clients = 8
    choice = [
        rf"\set table random(0, {len(site.names) - 1})",
        rf"\set id random(0, {rows - 1})",
    ]
    flags = f"--client={clients} --transactions={max(1, transactions // clients)}"
    command = _command(site, choice, "version = version + 1", flags)
    output = subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout
    return float(re.search(r"tps = ([\d.]+)", output)[1])


@contextlib.contextmanager
def steady(site, rate):
    """Updates rows while the `with` lasts, each at most once. Yields the version they get."""
    clients = 4
    stamp, count = site.stamp(), len(site.names)
    choice = [
        rf"\set n :step * {clients} + :client_id",
        r"\set step :step + 1",
        rf"\set table :n % {count}",
        rf"\set id permute(:n / {count}, {site.rows}, {stamp})",
    ]
    most = count * site.rows // clients
    flags = f"--define=step=0 --client={clients} --rate={rate} --transactions={most}"
    command = _command(site, choice, f"version = {stamp}", flags)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield stamp
            if process.poll() is not None:
                raise RuntimeError("pgbench failed, or ran out of rows: raise --scale")
        finally:
            process.terminate()
    site.source.wait_for(_PGBENCH_GONE)
