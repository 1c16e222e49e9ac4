"""`cuebank query`: preparing it and executing it."""

from dataclasses import dataclass

from upath import UPath

from cuebank.pipeline.commands.heads.after_search import selection_in, with_found_heads
from cuebank.pipeline.commands.heads.search import Found
from cuebank.pipeline.commands.query.settings import QuerySettings
from cuebank.pipeline.commands.query.sites import query_site
from cuebank.pipeline.commands.query.weights import query_store
from cuebank.pipeline.destinations import check_stimuli_are_spared, table_file
from cuebank.pipeline.pictures import Picture, optional_picture
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.selections import read_selection
from cuebank.pipeline.stored_sites import StoredSites, open_stored
from cuebank.pipeline.streaming.long_table import LongTable
from cuebank.storage.files import locate
from cuebank.storage.tables.streams import write_frames


@dataclass(frozen=True)
class QueryPlan(Plan[LongTable]):
    table: LongTable
    heads: str
    file: UPath | None
    picture: Picture | None

    def execute(self, context: Context) -> LongTable:
        if self.picture:
            from cuebank.pipeline.report.figures.heat_map import draw_heat_map

            self.picture.draw(draw_heat_map, self.table.whole(), self.heads)
        if self.file is not None:
            write_frames(self.table.frames(), self.file)
        return self.table


def prepare(settings: QuerySettings) -> Plan[LongTable]:
    file, picture = table_file(settings.output), optional_picture(settings.plot)
    stored = open_stored(locate(settings.store))
    check_stimuli_are_spared(stored.store.manifest, settings.output)
    convention = stored.convention(settings.convention, settings.choices)
    named = read_selection(settings.heads)

    def plan(found: Found) -> QueryPlan:
        selection = selection_in(stored.info, named, found)
        if isinstance(stored, StoredSites):
            table = LongTable.of(query_site(stored, settings.text, selection, settings.level))
        else:
            table = query_store(stored, settings.text, selection, settings.level, convention)
        return QueryPlan(table, settings.heads, file, picture)

    kept = stored.store.manifest
    return with_found_heads([named], [stored.info], plan, (kept["layers"][0], kept["heads"][0]))
