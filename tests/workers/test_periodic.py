from chatapp.workers import periodic


async def test_a_job_goes_on_after_a_step_that_fails_and_takes_batches_to_the_end(caplog, monkeypatch):
    monkeypatch.setattr(periodic, "REST_SECONDS", 0)
    batches = [True, False, False]
    await periodic.Job("trial", 60, [lambda: 1 / 0, periodic.InBatches(batches.pop)]).do()
    assert batches == []
    assert "the job trial" in caplog.text


def test_every_period_can_be_said_in_cron():
    for job in periodic.jobs():
        assert 60 % job.seconds == 0 or (job.seconds % 60 == 0 and 3600 % job.seconds == 0)
