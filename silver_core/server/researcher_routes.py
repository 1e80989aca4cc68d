"""Routes with study data, and the preview. The gate guards everything under /research/."""

from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from silver_core.files.text import to_csv
from silver_core.files.workbooks import to_workbook
from silver_core.server.endpoints import UNCACHED
from silver_core.server.participant_routes import clip_of, media_of, sent
from silver_core.study.checklist import note_preview
from silver_core.study.delivery.preview import Preview
from silver_core.study.export.tidy import FILES, read_data, recruitment_ids
from silver_core.study.study import Study

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_file(study: Study, request: Request, body: dict[str, Any]) -> Response:
    name = request.path_params["table"]
    if name not in (*FILES, "recruitment"):
        raise HTTPException(404, f"There is no such table. Choose from: {', '.join(FILES)}, recruitment.")
    simulated = request.query_params.get("simulated") == "1"
    table = recruitment_ids(study) if name == "recruitment" else getattr(read_data(study, simulated), name)
    saved_as = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(to_csv(table), media_type="text/csv", headers=UNCACHED | saved_as)


def workbook(study: Study, request: Request, body: dict[str, Any]) -> Response:
    tables = read_data(study, request.query_params.get("simulated") == "1").tables()
    saved_as = {"Content-Disposition": f'attachment; filename="{study.name}.xlsx"'}
    return Response(to_workbook(tables), media_type=XLSX, headers=UNCACHED | saved_as)


def preview(study: Study, request: Request, body: dict[str, Any]) -> dict[str, Any]:
    asked = Preview.parse(body)
    note_preview(study, asked.arm)
    return sent(asked.screen(study))


def preview_clip(study: Study, request: Request, body: dict[str, Any]) -> Response:
    return clip_of(study, Preview.parse(body).walk(study).current, request.path_params["side"])


def preview_media(study: Study, request: Request, body: dict[str, Any]) -> Response:
    return media_of(study, Preview.parse(body).walk(study).current, request.path_params["slot"])
