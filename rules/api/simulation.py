from dataclasses import asdict
from datetime import datetime
from typing import Any

from ninja import Body, Query
from pydantic import BaseModel, Field

from firmspace.api import ApiRequest, Input, Page, Paging, Routes
from firmspace.api.paging import MAX_LIMIT
from firmspace.core.validation import MAX_ID
from rules.api.rules import RuleResource
from rules.simulation import backtest, forecast
from rules.simulation.predictions import Fate
from rules.simulation.present.outlook import Entry
from rules.simulation.world import stored


class Predicted(BaseModel):
    deal_id: int | None
    about: str
    verdict: Fate
    code: str
    message: str = Field(description="One line: what would be done, or why not.")
    text: str
    target: str


class ForecastItem(Predicted):
    job_id: int | None = Field(description="Null until a date or the step before makes the job.")
    rule_id: int
    workflow_id: int | None = Field(description="Of a workflow's step.")
    step_key: str
    run_id: int | None = Field(description="Null until the run has begun.")
    stops_run: bool
    due_at: datetime
    run_at: datetime
    waits_for: str = Field(description="Why it will not run at `run_at`. Empty if it will.")
    depends_on: str = Field(description="What the step before must do first. Empty if nothing.")


class ForecastPage(Page[ForecastItem]):
    partial: bool = Field(description="Too many timers or earlier jobs to take all into account.")


class ForecastQuery(Paging):
    days: int = Field(forecast.USUAL_DAYS, ge=0, le=forecast.MOST_DAYS)
    rule_id: int | None = Field(None, ge=1, le=MAX_ID, description="Or a workflow's id.")
    deal_id: int | None = Field(None, ge=1, le=MAX_ID)


class BacktestItem(Predicted):
    event_id: int | None
    happened_at: datetime
    due_at: datetime | None


class BacktestResult(BaseModel):
    matched: int = Field(description="Jobs that would have been made: the sum of the next four.")
    would_act: int
    would_skip: int
    would_fail: int
    would_wait: int
    not_matched: int = Field(description="Events that did not fit when they happened.")
    items: list[BacktestItem]
    unknowns: list[str]


class Period(Input):
    days: int = Field(backtest.USUAL_DAYS, ge=1, le=backtest.MOST_DAYS)
    limit: int = Field(backtest.SHOWN, ge=0, le=MAX_LIMIT, description="Items of each verdict.")


def _forecast_item(entry: Entry) -> dict[str, Any]:
    job = entry.job
    ids = {"job_id": job.pk, "rule_id": job.rule_id, "deal_id": stored(job.deal_id)}
    ids |= {"workflow_id": job.rule.workflow_id, "run_id": stored(job.run_id)}
    step = {"step_key": job.rule.step_key, "stops_run": entry.stops_run}
    told = {"about": entry.about, "waits_for": entry.waits_for, "depends_on": entry.depends_on}
    return ids | step | told | {"due_at": job.due_at, "run_at": entry.at} | asdict(entry.prediction)


def backtest_result(result: backtest.Backtest) -> dict[str, Any]:
    fates = (Fate.ACT, Fate.SKIP, Fate.FAIL, Fate.WAIT)
    return {f"would_{fate.value}": result.counts[fate] for fate in fates} | {
        "matched": result.matched,
        "not_matched": result.counts[Fate.NO_JOB],
        "items": [asdict(item) | asdict(item.prediction) for item in result.items],
        "unknowns": result.unknowns,
    }


def mount(routes: Routes) -> None:
    @routes.get("/forecast", response=ForecastPage)
    def get_forecast(request: ApiRequest, query: Query[ForecastQuery]) -> Any:
        """What the jobs of the next days will come to if things stay as they are."""
        ahead = forecast.Forecast(request.company, query.days, query.rule_id, query.deal_id)
        items = list(map(_forecast_item, ahead[query.offset : query.offset + query.limit]))
        return {"items": items, "count": len(ahead), "partial": ahead.is_partial}

    @routes.post("/rules/{int:id}/backtest", response=BacktestResult)
    def backtest_rule(request: ApiRequest, id: int, body: Body[Period | None] = None) -> Any:
        """What the rule would have done had it been live during the last days. Changes nothing."""
        period = body or Period.model_validate({})
        rule = RuleResource().find(request, id)
        return backtest_result(backtest.backtest(rule, period.days, period.limit))
