name: Test and publish

on:
  push:
    branches-ignore: [gh-pages]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

jobs:
  book:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
    env:
      PUBLISH: ${{ github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Test
        run: .ci/run
      - name: Build the edition to publish
        if: env.PUBLISH == 'true'
        env:
          SOLUTIONS: ${{ vars.SOLUTIONS }}
          BOOK_URL: ${{ vars.BOOK_URL }}
        run: make pdf
      # A branch, since Colab opens notebooks only from one. It has no history to keep old solutions in.
      - name: Publish to the gh-pages branch
        if: env.PUBLISH == 'true'
        working-directory: _build/html
        env:
          TOKEN: ${{ github.token }}
        run: |
          git init --quiet --initial-branch gh-pages
          git add --all
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --quiet --message "Publish $GITHUB_SHA"
          git push --force "https://x-access-token:$TOKEN@github.com/$GITHUB_REPOSITORY.git" gh-pages
