from distributed import Client, LocalCluster
from joblib import parallel_config

from noctule.gcn.file import model_to_bytes
from noctule.learning.evolve import LogSearch, evolve_from_log
from noctule.logs.log import LogFormat, read_logs
from tests.support.drives import drive_rows, write_log


def test_a_dask_cluster_gives_the_same_bytes(tmp_path):
    log = read_logs([write_log(tmp_path / "log.csv", drive_rows())], LogFormat(["left", "front", "right"], "steer"))

    def evolved(jobs=2):
        return model_to_bytes(evolve_from_log(log, LogSearch(generations=2, population=6, elites=2), jobs=jobs).model)

    cluster = LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, parallel_config(backend="dask"):

        def tasks():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        here = evolved(jobs=1)
        assert tasks() == 0
        on_cluster = evolved()
        assert tasks() > 0
    assert on_cluster == here == evolved()
