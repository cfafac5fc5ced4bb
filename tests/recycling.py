"""A pytest plugin that replaces each worker of pytest-xdist once it has used too much memory.

TensorFlow keeps about 140 MB for each model that a process has compiled, until the process ends.
"""

import resource
import sys

import pytest

RECYCLED = "the worker has reached --worker-memory"


def pytest_addoption(parser):
    text = "replace a worker after the test in which it passes this much memory (default: 3000)"
    parser.addoption("--worker-memory", type=int, default=3000, metavar="MB", help=text)


def peak_megabytes():
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes / 1e6


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item, nextitem):
    """In a worker, end the session between two tests, so that its fixtures are torn down."""
    result = yield
    is_worker = hasattr(item.config, "workerinput")
    if is_worker and nextitem and peak_megabytes() > item.config.option.worker_memory:
        item.session.shouldstop = item.session.shouldstop or RECYCLED
    return result


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """In the controller, hand a stopped worker's remaining tests back, and start a new worker.

    pytest-xdist has no public way to do this. These are the steps that it takes after a crash.
    """
    output = getattr(node, "workeroutput", {})
    if output.get("shouldstop") != RECYCLED or output["shouldfail"]:
        return
    output["shouldstop"] = False  # or the whole run would stop
    controller = node.config.pluginmanager.getplugin("dsession")
    # The scheduler queues all of the worker's tests again, except the first, which it returns.
    controller.sched.mark_test_pending(controller.sched.remove_node(node))
    node.ensure_teardown()  # or the process would keep its memory until the end of the run
    controller.shuttingdown = False
    controller._clone_node(node)
