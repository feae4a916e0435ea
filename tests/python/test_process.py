"""Threads, signals, forks and other libraries in the same process."""

import ctypes
import platform
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import assert_same, in_order, random_matrix, run_script


def test_threads_multiply_and_share_a_plan(device):
    a = random_matrix(200, 200, density=0.05)
    plan = rowmill.Plan(a, a, device=device)

    def work(scale):
        b = scale * a
        for c in (rowmill.multiply(a, b, device=device), plan.run(a, b)):
            assert_same(c, in_order(a @ b))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 25)))


def test_another_thread_runs_during_a_product():
    a = sp.csr_array(np.ones((500, 500)))
    wanted, turns = threading.Event(), []
    other = threading.Thread(target=lambda: turns.append(wanted.wait()))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a call that gives the lock up lets the other thread in.
    try:
        wanted.set()
        for _ in range(100):
            if not turns:
                rowmill.multiply(a, a, threads=1)
        assert turns
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("call", ["multiply(a, b, top_k=1)", "list(multiply_in_blocks(a, b, top_k=1))"])
def test_ctrl_c_ends_a_product_that_would_take_many_minutes(call):
    script = f"""if True:
        import numpy as np, scipy.sparse as sp, signal, threading
        from rowmill import multiply, multiply_in_blocks
        signal.signal(signal.SIGINT, signal.default_int_handler)
        a = sp.csr_array(np.ones((1_000_000, 1)))
        b = a.T.tocsr()
        threading.Timer(0.2, print, ["at work"], {{"flush": True}}).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(multiply(b, a).data[0])
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "1000000.0\n"
        finally:
            process.kill()


def was_stopped_half_way(run, values):
    def stop_if_half_written(*_):
        if values[0] != values[-1]:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise InterruptedError

    earlier = signal.signal(signal.SIGALRM, stop_if_half_written)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        run()
        return False
    except InterruptedError:
        return True
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_stops_a_plans_run_and_the_plan_runs_again(threads):
    b = sp.csr_array(np.ones((1000, 1000)))
    for rows in (400, 1600, 6400):  # Until a run lasts long enough on this machine.
        a = sp.csr_array(np.ones((rows, 1000)))
        plan = rowmill.Plan(a, b, threads=threads)
        c = plan.run(a, b)
        if was_stopped_half_way(partial(plan.run, 2 * a, b, out=c), c.data):
            assert (plan.run(3 * a, b).data == 3000).all()
            return
    pytest.fail("no run was stopped")


@contextmanager
def flushing_subnormals():
    """As torch.set_flush_denormal(True) does. The last word of x86-64's fenv_t is the register MXCSR."""
    libm = ctypes.CDLL("libm.so.6")
    before, changed = (ctypes.c_uint32 * 8)(), (ctypes.c_uint32 * 8)()
    libm.fegetenv(before)
    changed[:] = [*before[:7], before[7] | 0x8040]
    libm.fesetenv(changed)
    try:
        yield
    finally:
        libm.fesetenv(before)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this sets a register of x86-64")
@pytest.mark.parametrize("form", [sp.csr_array, sp.coo_array, sp.dia_array])
def test_subnormals_count_in_a_call_and_not_around_it(form):
    tiny = np.float32(1e-40)
    a, one, seen = form(np.array([[tiny]])), sp.csr_array([[1.0]]), []
    with flushing_subnormals():
        results = [
            rowmill.multiply(a, one, progress=lambda _: seen.append(tiny == 0)),
            rowmill.Plan(a, one).run(a, one),
            rowmill.multiply(rowmill.Matrix(a), one).to_scipy(),
            next(rowmill.multiply_in_blocks(a, one))[1],
        ]
        seen.append(tiny == 0)
    assert [c.data.tolist() for c in results] == [[float(tiny)]] * 4
    assert len(seen) > 1 and all(seen)


FORKING = """
    import multiprocessing, warnings, numpy as np, scipy.sparse as sp
    warnings.simplefilter("ignore", DeprecationWarning)
    a = sp.csr_array(np.ones((200, 200)))
    def work(_):
        return int(rowmill.multiply(a, a, threads=2).sum())
    work(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*set(pool.map(work, range(4))), work(0))
"""


def test_a_forked_worker_multiplies_after_its_parent_has():
    assert run_script(f"\n    import rowmill{FORKING}") == "8000000 8000000"


def test_a_child_runs_a_plan_that_another_thread_was_running():
    script = """
        import os, signal, threading, warnings, numpy as np, scipy.sparse as sp, rowmill
        warnings.simplefilter("ignore", DeprecationWarning)
        a = sp.csr_array(np.ones((300, 300)))
        plan, running = rowmill.Plan(a, a), threading.Event()
        def run_for_ever():
            while True:
                running.set()
                plan.run(a, a)
        threading.Thread(target=run_for_ever, daemon=True).start()
        running.wait()
        for _ in range(5):
            if os.fork() == 0:
                signal.alarm(30)
                os._exit(int((plan.run(a, a).data != 300).any()))
            print(os.wait()[1], end="")
    """
    assert run_script(script) == "00000"


def test_auto_takes_the_cpu_in_a_child_that_cannot_use_its_parents_gpu():
    script = """
        import os, signal, warnings, scipy.sparse as sp, rowmill
        warnings.simplefilter("ignore", DeprecationWarning)
        a = sp.csr_array([[3.0]])
        rowmill.Matrix(a, device="auto")
        blocks = rowmill.multiply_in_blocks(a, a)
        next(blocks)
        if os.fork() == 0:
            signal.alarm(30)
            rowmill.release_memory()
            print(rowmill.devices(), (rowmill.Matrix(a, device="auto") @ a).to_scipy().data)
            try:
                next(blocks)
            except RuntimeError as failure:
                print("forked" in str(failure))
        else:
            print(os.wait()[1])
    """
    assert run_script(script).split() == ["['cpu']", "[9.]", "True", "0"]


@pytest.mark.parametrize("call", ["multiply(a, a)", "next(blocks := multiply_in_blocks(a, a))"])
def test_threadpoolctl_limits_the_threads(call):
    pytest.importorskip("threadpoolctl")
    script = f"""
        import os; os.environ["OMP_NUM_THREADS"] = "3"
        import pathlib, numpy as np, scipy.sparse as sp, threadpoolctl
        from rowmill import multiply, multiply_in_blocks
        a = sp.csr_array(np.ones((300, 300)))
        for limit in (1, 2):
            with threadpoolctl.threadpool_limits(limit):
                {call}
                names = [task.read_text() for task in pathlib.Path("/proc/self/task").glob("*/comm")]
                print("rowmill\\n" in names)
    """
    assert run_script(script).split() == ["False", "True"]


def test_many_threads_under_a_limit_on_memory_become_fewer():
    script = """
        import resource, numpy as np, scipy.sparse as sp, rowmill
        a = sp.csr_array(np.ones((500, 500)))
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 200 * 10**6, -1))
        print(rowmill.multiply(a, a, threads=32).sum())
    """
    assert run_script(script) == "125000000.0"


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize(
    ("library", "work"),
    [
        ("torch", "torch.ones(999, 999).exp().sum()"),
        ("sklearn.cluster", "sklearn.cluster.KMeans(2).fit([[n] for n in range(999)])"),
    ],
    ids=["torch", "sklearn"],
)
def test_beside_another_openmp_user(library, work, ours_first):
    pytest.importorskip(library)
    imports = f"rowmill, {library}" if ours_first else f"{library}, rowmill"
    assert run_script(f"\n    import {imports}; {work}{FORKING}    {work}") == "8000000 8000000"


def test_importing_loads_no_other_library_and_no_driver():
    script = """
        import sys, rowmill
        print({"scipy", "cupy", "torch"} & set(sys.modules), "libcuda.so" in open("/proc/self/maps").read())
    """
    assert run_script(script) == "set() False"


def test_the_module_exports_its_entry_alone():
    listed = subprocess.check_output(["nm", "-D", "--defined-only", rowmill._native.__file__], text=True)
    assert listed.split()[2::3] == ["PyInit__native"]
