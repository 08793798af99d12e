"""Lets a signal doom a server: it kills itself in the middle of the next flow of a fight's end to its
campaign.

That takes a millisecond or two, which a kill at a random moment would seldom hit.
"""

import os
import signal

# The fight's end is stored, and the campaign has not heard of it.
BEFORE = signal.SIGUSR1
# The campaign has counted the wounds, and the fight is still marked as unreported.
AFTER = signal.SIGUSR2


def install():
    from turnlog.v1.view_pb2 import PHASE_ENDED
    from turnlog_service.log.directory import Directory
    from turnlog_service.runtime import reporting

    doom, ended = set(), set()
    for moment in (BEFORE, AFTER):
        signal.signal(moment, lambda number, frame: doom.add(number))
    make_report, mark_reported = reporting.Report, Directory.mark_reported

    def die_at(moment):
        if moment in doom:
            os.kill(os.getpid(), signal.SIGKILL)

    def report(stream_id, revision, head="", fight=None):
        if fight and fight.phase == PHASE_ENDED:
            die_at(BEFORE)
            ended.add((stream_id, revision))
        return make_report(stream_id, revision, head, fight)

    def mark(directory, stream_id, revision):
        if (stream_id, revision) in ended:
            die_at(AFTER)
        return mark_reported(directory, stream_id, revision)

    reporting.Report, Directory.mark_reported = report, mark
