#!/bin/sh
# Installs what the checks need. PyTorch is big, so only if an answer asks for tensors.
set -eu
python -m pip install --quiet @@packages
if grep -rqE --include='*.py' --include='*.ipynb' --exclude-dir=grader --exclude-dir='.?*' \
    '^( *")?ARRAYS *= *.{1,2}torch' .; then
  python -m pip install --quiet torch
fi
