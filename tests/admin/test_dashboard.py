import csv

import pytest

from chatapp.accounts import users
from chatapp.admin.dashboard import views
from chatapp.conversations import feedback
from chatapp.figures import summing
from chatapp.models import AuditEntry, Conversation, Feedback, Gap, Share
from tests.admin.conftest import signed_in
from tests.admin.pages import ask
from tests.figures.facts import ago, answer, call

PAGE, RUNS, EXPORT = "/admin/dashboard/", "/admin/dashboard/runs/", "/admin/dashboard/export/"


def charts(client, **query):
    return {chart.measure.key: chart for chart in client.get(PAGE, query).context["charts"]}


def exported(client, **query):
    return list(csv.DictReader(client.get(EXPORT, query).content.decode("utf-8-sig").splitlines(True)))


def test_what_just_happened_is_charted(staff, owner):
    call(owner, 2, input_tokens=1200, output_tokens=300, cost_nanos=2_500_000_000, first_token_ms=2000)
    feedback.give(owner, answer(owner).pk, "up")
    answer(owner, status="failed")
    shown = charts(staff)
    assert {key: chart.headline for key, chart in shown.items()} == {
        "conversations": "2",
        "tokens": "1,500",
        "cost": "2.50",
        "wait": "2 s",
        "errors": "1",
        "feedback": "100% good",
    }
    assert shown["tokens"].ticks == ["1.6k", "800", "0"]
    assert [bar.ends for bar in shown["tokens"].bars[-3:]] == [["75.0", "93.8"], ["0", "0"], ["0", "0"]]
    assert len(shown["tokens"].bars) == 30
    assert len(charts(staff, days=365)["tokens"].bars) == 53
    assert charts(staff, first=ago(1).date())["tokens"].bars == []


def test_an_empty_period_says_so(staff, owner):
    call(owner, 40)
    assert "Nothing happened in this period" in staff.get(PAGE).text
    assert "Nothing happened in this period" not in staff.get(PAGE, {"days": 90}).text


def test_the_ten_largest_are_ranked_and_each_opens_by_day(staff, owner):
    for number in range(1, 13):
        call(owner, model_name=f"<u>{number}", input_tokens=number)
    tokens = charts(staff, by="model")["tokens"]
    assert [bar.label for bar in tokens.bars] == [f"<u>{number}" for number in range(12, 2, -1)]
    assert (tokens.headline, tokens.has_more) == ("78", True)
    assert charts(staff, by="model", only="<u>7")["tokens"].bars[-1].headline == "7"
    assert "<u>7" not in staff.get(PAGE, {"by": "model"}).text + staff.get(PAGE + "?by=model&only=<u>7").text
    assert len(exported(staff, by="model")) == 12


def test_staff_get_their_own_tenant_and_a_superuser_chooses(stranger, root, owner, outsider):
    call(owner, input_tokens=1), call(outsider, input_tokens=20), ask(owner, "Hello")
    theirs = {"tenant": owner.tenant_id}
    assert charts(stranger, **theirs)["tokens"].headline == "20"
    assert [row["user"] for row in exported(stranger, by="user", **theirs)] == ["outsider"]
    assert stranger.get(RUNS, theirs).context["now"].queued == 0
    probe = stranger.get(PAGE, {"by": "user", "only": owner.pk})
    assert (probe.context["subject"], bool(probe.context["whole"])) == ("An unknown user", False)
    assert charts(root)["tokens"].headline == "21"
    assert charts(root, **theirs)["tokens"].headline == "1"
    assert root.get(RUNS, theirs).context["now"].queued == 1


def test_staff_are_not_told_a_superusers_name(staff, root):
    call(root.user)
    assert [row["user"] for row in exported(staff, by="user")] == ["A superuser"]
    assert [row["user"] for row in exported(root, by="user")] == ["chief"]


def test_it_is_for_administrators_and_analysts(client, owner):
    support, user = signed_in(users.add("helper", owner.tenant, role="support")), signed_in(owner)
    for path in PAGE, RUNS, EXPORT:
        assert [each.get(path).status_code for each in (support, user, client)] == [403, 302, 302]
    home = support.get("/admin/")
    assert [opts.model for opts, _ in home.context["counts"]] == [Conversation, Feedback, Share, Gap]
    assert PAGE not in home.text
    assert "endpoint" not in home.text


def test_an_analysts_home_is_the_dashboard_and_holds_no_text(owner):
    feedback.give(owner, answer(owner, title="Private title").pk, "down", comment="Private comment")
    analyst = signed_in(users.add("analyst", owner.tenant, role="analyst"))
    for by in "day", "agent", "model", "user":
        home = analyst.get("/admin/", {"by": by}).text
        assert "0 good, 1 bad" in home
        assert "Private" not in home + analyst.get(EXPORT, {"by": by}).text


def test_the_export_has_a_row_a_day_and_is_recorded(staff, owner):
    call(owner, 1, cost_nanos=1_500_000, first_token_ms=10)
    rows = exported(staff, days=2)
    assert [(row["day"], row["cost"], row["first_token_median_ms"]) for row in rows] == [
        (str(ago(1).date()), "0.0015", "10"),
        (str(ago(0).date()), "0", ""),
    ]
    entry = AuditEntry.objects.get(action="figures.exported")
    assert (entry.actor_name, entry.tenant_id, entry.details["rows"]) == ("manager", owner.tenant_id, 2)


def test_no_cell_of_the_export_is_a_formula(staff, owner):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"]
    for name in names:
        call(owner, model_name=name)
    assert {row["model"] for row in exported(staff, by="model")} == {f"'{name}" for name in names}


def test_figures_that_are_behind_say_so_and_are_not_exported(staff, owner, monkeypatch):
    monkeypatch.setattr(summing, "BATCH", 1)
    monkeypatch.setattr(views, "CATCH_UP_SECONDS", 0)
    call(owner, 9), call(owner, 8), call(owner, input_tokens=7)
    page = staff.get(PAGE)
    assert "still being added up" in page.text
    assert page.context["whole"].input_tokens == 7
    assert staff.get(EXPORT).status_code == 503


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"first": "soon"}, "first"),
        ({"first": "2020-01-01"}, "first"),
        ({"first": "2020-02-01", "last": "2020-01-01"}, "last"),
        ({"last": "0001-01-01"}, "last"),
        ({"last": "9999-12-31"}, "last"),
        ({"days": "9" * 30}, "days"),
        ({"tenant": "9" * 30}, "tenant"),
        ({"by": "title"}, "by"),
        ({"by": "user", "only": "\0"}, "only"),
    ],
)
def test_a_bad_choice_names_its_field_and_keeps_the_dates(root, query, field):
    page = root.get(PAGE, query)
    assert list(page.context["form"].errors) == [field]
    assert all(f'value="{query[name]}"' in page.text for name in {"first", "last"} & query.keys())
    assert root.get(EXPORT, query).status_code == 400
