import signal
import threading
import time

import h5py
import pytest

from benchmark_plugins.formats.hdf5_output import DeferringFile


def test_ctrl_c_stops_the_writer_between_pieces_and_never_inside_hdf5(tmp_path, request):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    begun, ended = [], []

    def write(output):
        with h5py.File(output, "w") as file:
            for number in output.until_failure(range(100)):
                begun.append(number)
                if number == 1:
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                time.sleep(0.05)
                file[str(number)] = [1, 2, 3]
                ended.append(number)

    with pytest.raises(KeyboardInterrupt):
        DeferringFile(tmp_path / "out.h5").fill(write)
    assert begun == ended
    assert len(ended) < 100
