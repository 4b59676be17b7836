"""From one student's files to points and diagnoses. `mrf grade` and `mrf check` share all of it.

`prepare` picks the worked notebook (`recognise`) and moves its answers into a fresh copy of the
chapter (`answers`, `rebuild`). `execute` runs that in a `kernel`, inside the `sandbox` if asked.
`score` reads the result. Nothing here knows of class folders or gradebooks.
"""
