# Publishes the course as a website, on GitHub Pages. First, under Settings > Pages, set the source
# to "GitHub Actions". Anyone can then read the site, even if this repository is private.
# It runs only when you start it, from the Actions tab, so that no draft goes out with a push.
name: Publish the site
on:
  workflow_dispatch:
permissions:
  contents: read
concurrency: site
jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install
        run: python -m pip install --quiet ./@@kit deno==2.9.8
      - name: Build the site
        # It holds the assignments that course.toml lists, or all. Add options here.
        run: grader site "$RUNNER_TEMP/site"
        env:
          GRADER_SECRET: ${{ secrets.GRADER_SECRET }} # only to make sure that no page holds it
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
