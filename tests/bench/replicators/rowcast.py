"""Rowcast, with its default settings."""

from harness import Deployment

from .base import Replicator


class Rowcast(Replicator):
    title = "Rowcast"

    def install(self):
        site = self.site
        self.deployment = self.cleanup.enter_context(Deployment(site.folder, site.source.cluster))
        self.source = self.deployment.add_source(database=site.source)
        self.targets = [self.deployment.add_target(t.name, database=t) for t in site.targets]
        self.configure_targets()

    def configure_targets(self, **options):
        for target in self.targets:
            target.configure(retry_interval=None, **options)

    def load(self):
        self.start()
        self.settle()

    def settle(self):
        """Unlike the marker, this also waits for loads and dissolved bulks."""
        self.deployment.settle(timeout=self.site.timeout)

    def stop(self):
        self.deployment.stop()

    def start(self):
        self.deployment.start()

    def pids(self):
        processes = [program.process for program in self.deployment.programs]
        return [process.pid for process in processes if process]

    def check_alive(self):
        self.deployment.check_alive()
