"""The faces of physical dice that come with a use of an action, dealt out to its rolls."""

from collections.abc import Sequence

from msgspec import Struct, field

from turnlog_service.dice import notation


class FaceQueue:
    def __init__(self, faces: Sequence[int] = ()) -> None:
        self.left = list(faces)

    def take(self, expression: str) -> Sequence[int]:
        """As many as the expression rolls, or none once they have run out. Too few are refused."""
        if not self.left:
            return ()
        count = len(notation.enter(expression, self.left, exactly=False).dice)
        taken, self.left = self.left[:count], self.left[count:]
        return taken


class Entered(Struct, frozen=True):
    attacks: FaceQueue = field(default_factory=FaceQueue)
    saves: FaceQueue = field(default_factory=FaceQueue)
    # Of damage and healing.
    amounts: FaceQueue = field(default_factory=FaceQueue)


# Its queues are empty, and so never change.
NO_FACES = Entered()
