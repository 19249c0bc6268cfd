import os
import signal
import threading

import pytest

from bearingdx.experiment import Spec, grid, plan, run, store

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_local_records_though_its_client_and_a_worker_are_killed(
    tmp_path, start_sweep, wait_for_records
):
    base = Spec("mlp", load=0, window=256, max_samples=20_000, epochs=10, snr_db=0)
    specs = grid(base, seed=range(14))
    elsewhere = {"BEARINGDX_CACHE": str(tmp_path), "BEARINGDX_DATA": str(tmp_path)}
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, env=elsewhere, **options) as cluster:
        with start_sweep(specs, scheduler=cluster.scheduler_address) as client:
            wait_for_records(1, client)
            client.kill()
        n_finished = len(list(store.store_dir().glob("*.json")))
        assert plan(specs).missing == len(specs) - n_finished
        stored_at_kill = []

        def kill_a_worker():
            stored_at_kill.append(wait_for_records(n_finished + 1))
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

        threading.Thread(target=kill_a_worker, daemon=True).start()
        remote = run(specs, train_missing=True, scheduler=cluster.scheduler_address)
    assert stored_at_kill[0] < len(specs)
    assert not list(tmp_path.iterdir())
    local = run(specs, retrain=True, workers=1)
    for part in ("history", "tests"):
        assert [r[part] for r in remote["record"]] == [r[part] for r in local["record"]]
