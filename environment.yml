# The same packages as pyproject.toml (tests/test_packaging.py keeps the two in step).
# In a clone:  conda env create -f environment.yml && conda activate mrf-course && mrf start
name: mrf-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - click>=8.1
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - llvmlite>=0.44
  - matplotlib-base>=3.9
  - nbgrader>=0.9.5
  - numba>=0.61
  - numpy>=2.0
  - pillow>=11.0
  - pillow-heif>=0.20
  - psutil>=5.9
  - rich>=13.7
  - scikit-image>=0.25
  - scipy>=1.15
  # Tests
  - hatchling>=1.27
  - hmmlearn>=0.3.3
  - hypothesis>=6.100
  - mypy>=1.11
  - nbval>=0.11
  - pytest>=8.4
  - pytest-xdist>=3.6
  - ruff>=0.8
  # The static site
  - furo>=2024.8
  - myst-nb>=1.1
  - sphinx>=8.1
  - pip
  - pip:
      - playwright>=1.45
      - sphinx-mathjax-offline>=0.0.2
      - -e .
