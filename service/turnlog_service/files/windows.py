"""Windows ignores a file's mode. These set its access list instead."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32file
    import win32security as security

    @contextmanager
    def _raising_os_errors(path: Path) -> Iterator[None]:
        try:
            yield
        except pywintypes.error as error:
            raise OSError(None, error.strerror.rstrip("."), str(path), error.winerror) from None

    def _private() -> Any:
        """Full access for this user, the system and administrators, for a folder's contents too. Nothing is
        inherited from the folder above."""
        token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
        user = security.ConvertSidToStringSid(security.GetTokenInformation(token, security.TokenUser)[0])
        rights = "D:P" + "".join(f"(A;OICI;FA;;;{who})" for who in (user, "SY", "BA"))
        return security.ConvertStringSecurityDescriptorToSecurityDescriptor(rights, security.SDDL_REVISION_1)

    def make_private(path: Path) -> None:
        """Files that are later made in a folder are private too. Those that it holds now are not changed."""
        what = security.DACL_SECURITY_INFORMATION | security.PROTECTED_DACL_SECURITY_INFORMATION
        with _raising_os_errors(path):
            security.SetFileSecurity(str(path), what, _private())

    def create_private(path: Path) -> None:
        """It has its rights from the start, since whoever had opened it earlier could go on reading."""
        with _raising_os_errors(path):
            rights = security.SECURITY_ATTRIBUTES()
            rights.SECURITY_DESCRIPTOR = _private()
            win32file.CreateFile(
                str(path), win32file.GENERIC_WRITE, 0, rights, win32file.CREATE_NEW, 0, None
            ).Close()
