import os
import socket
import subprocess
import sys

from kgtoolkit import Workspace, sample


def test_two_processes_train_one_model_and_the_first_publishes_it(tiny_encoder, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(sample.GRAPH)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # `--multi_gpu` is accelerate's name for its launcher of several processes; without GPUs they run on the CPU.
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m kgtoolkit"
    train = "train --lines --json --set sentences=600 --set trials=20"
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    done = subprocess.run(
        [
            sys.executable,
            *launch.split(),
            *train.split(),
            sample.CORPUS,
            "--encoder",
            tiny_encoder,
            "-w",
            workspace.path,
        ],
        env={**os.environ, **loopback, "ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count('"method":"grounded"') == 1
    assert len(list(workspace.models_folder.glob("grounded/v-*"))) == 1
    assert workspace.vector_summary() is not None
    assert [mention.text for mention in workspace.score("Bob Dylan sang.")[0].mentions] == ["Bob Dylan"]
