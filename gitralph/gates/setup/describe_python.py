"""Prints what an interpreter can import, and from where, as JSON.

It runs in the project's Python, which may be old and cannot import gitralph.
"""

import json
import os
import sys
import sysconfig

finders = {name: module for name, module in sys.modules.items() if name.startswith("__editable__")}
description = {
    "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "version": list(sys.version_info[:3]),
    "scripts": sysconfig.get_path("scripts"),
    "prefixes": [sys.prefix, sys.base_prefix],
    "path": sys.path[1:],
    "editable": {
        name: [str(place) for place in getattr(module, "MAPPING", {}).values()]
        for name, module in finders.items()
    },
}
print(json.dumps(description))
