"""The methods section of a paper, filled in from the design and from what was done."""

from importlib.metadata import version

import jinja2
import pandas as pd

from silver_core.phrasing import listed
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import EXAMPLES, Materials
from silver_core.study.export.exclusions import RULES, apply_rules, of_versions
from silver_core.study.models import crossed
from silver_core.study.reporting import labels
from silver_core.study.reporting.results import Analysis
from silver_core.study.study import Study

_STAGES = ("arrived", "left", "consented", "excluded", "analysed", "arm", "answers")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "files"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(listed=listed, counted=_counted)


def rendered(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)


def _explanation(materials: Materials, name: str) -> str:
    if name == EXAMPLES:
        return "examples only"
    showing = materials.showing(name)
    facts = []
    if showing.model in materials.trees:
        facts.append(f"{materials.trees[showing.model].size} leaves")
    if showing.model in materials.fidelities:
        facts.append(f"{materials.fidelities[showing.model]:.0%} fidelity")
    return showing.label.kind + (f" with {listed(facts)}" if facts else "")


def _conditions(definition: Definition, materials: Materials) -> list[str]:
    described = []
    for condition in definition.conditions:
        by_run = {
            run: listed(_explanation(materials.of(run), name) for name in condition.shows) or "no explanation"
            for run in definition.runs or [materials.run]
        }
        is_alike = len(set(by_run.values())) == 1
        shown = next(iter(by_run.values())) if is_alike else "; ".join(f"{run}: {text}" for run, text in by_run.items())
        described.append(f"*{condition.name}* ({shown})")
    return described


def _questions(definition: Definition) -> list[str]:
    moments = {"after each condition": definition.after_each, "at the end": definition.items}
    described = []
    for moment, items in moments.items():
        scales = pd.Series([item.scale for item in items if item.scale]).value_counts(sort=False)
        parts = [f"the {count}-item scale *{scale}*" for scale, count in scales.items()]
        if loose := sum(item.scale is None for item in items):
            parts.append(_counted(loose, "single item"))
        if parts:
            described.append(f"{listed(parts)} {moment}")
    return described


def methods(study: Study, analysis: Analysis) -> str:
    results, materials = analysis.results, study.materials
    kept = apply_rules(analysis.data, results.exclusions)
    designs = []
    for sample in analysis.samples:
        definition = sample.definition
        trials = of_versions(kept, sample.numbers).trials
        design = {
            "label": sample.label,
            "definition": definition,
            "conditions": _conditions(definition, materials),
            "agents": [materials.of(run) for run in definition.runs or [materials.run]],
            "stimuli": trials.groupby("task").stimulus.nunique().to_dict(),
            "questions": _questions(definition),
        }
        designs.append(design)
    finished = analysis.data.participants.dropna(subset="completed_at")
    durations = pd.to_datetime(finished.completed_at) - pd.to_datetime(finished.consented_at)
    text = rendered(
        "methods.md",
        results=results,
        plan=analysis.plan,
        designs=designs,
        flow={stage: [count for count in results.flow if count.stage == stage] for stage in _STAGES},
        finished=len(finished),
        minutes=durations.median().total_seconds() / 60 if len(finished) else 0,
        other_rules=[
            RULES[name].account(analysis.data) for name in results.exclusions if RULES[name].unit != "participants"
        ],
        methods={row.method for row in results.estimates} | {row.method for row in results.tests},
        crossed=crossed,
        outcome=labels.outcome,
        version=version,
    )
    # The template has one sentence a line; a paragraph is pasted more easily as one.
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip()) + "\n"
