"""Runs of `tag` on made-up opinions of five hotels, which need no model and no Ray."""

import numpy as np

from benchmarks.speed.generated_tags import aspects_named, draw_opinions, publish, results_table
from sortal.jobs.report.result_files import map_in_this_process
from sortal.jobs.report.tag_summary import summarise_tags
from sortal.jobs.report.tags import tags_report
from sortal.storage import StoragePath

from .bulk import InProcess

HOTELS = np.array(["Garden", "Harbour", "Station", "Airport", "Castle"])
DECEMBER = np.datetime64("2025-12-01")


class Stays:
    """A year of reviews. A test changes `hotels`, `days` or `complaint_rates` before it draws the opinions."""

    def __init__(self, reviews=6000, aspects=4, seed=0):
        self.rng, self.aspects = np.random.default_rng(seed), aspects_named(aspects)
        self.days = np.datetime64("2025-01-01") + self.rng.integers(0, 365, reviews)
        self.hotels = self.rng.choice(HOTELS, reviews)
        self.complaint_rates = np.tile(np.linspace(0.08, 0.2, aspects), (reviews, 1))

    def with_noise_at_the_harbour(self):
        self.complaint_rates[(self.hotels == "Harbour") & (self.days >= DECEMBER), 0] = 0.4
        return self

    def draw(self):
        self.opinions = draw_opinions(self.rng, self.complaint_rates)
        self.ratings = np.where((self.opinions == 1).any(1), 2, 4) + self.rng.integers(0, 2, len(self.days))
        return self

    def publish(self, folder, more_columns=None, **options):
        """Publish the results in two files, and give the run."""
        kept = {"date": self.days.astype(str), "hotel": self.hotels, "rating": self.ratings.astype(str)}
        table = results_table(self.aspects, self.opinions, kept | (more_columns or {}), **options)
        return publish(folder, self.aspects, [table[: len(table) // 3], table[len(table) // 3 :]])


def summary_of(run, folder):
    return summarise_tags(run, StoragePath.at(folder), map_in_this_process)


def write_report(run, folder, previous=None):
    (folder / "report.html").write_text(tags_report(run, previous, StoragePath.at(folder), InProcess()), "utf-8")
    return folder
