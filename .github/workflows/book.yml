name: Test and publish

on:
  push:
    branches-ignore: [notebooks]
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
      contents: read
      pages: read
    env:
      # Nothing is published until the repository's variable SOLUTIONS has chosen an edition.
      PUBLISH: ${{ vars.SOLUTIONS != '' && github.event_name != 'pull_request' && github.ref_name == github.event.repository.default_branch }}
    outputs:
      publish: ${{ steps.site.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - name: Say how to choose an edition
        if: vars.SOLUTIONS == ''
        run: echo "::notice::Nothing is published yet. Under Settings, Secrets and variables, Actions, add the variable SOLUTIONS - no for a class, or yes for the full book. See book/contributing.md."
      - name: Say that a public repository hides nothing
        if: vars.SOLUTIONS == 'no' && !github.event.repository.private
        run: echo "::warning::The site has no solutions, but this repository is public, so anyone can read them here."
      - name: Test
        run: .ci/run
      - id: pages
        if: env.PUBLISH == 'true'
        uses: actions/configure-pages@v6
      - name: Build the chosen edition
        if: env.PUBLISH == 'true'
        env:
          SOLUTIONS: ${{ vars.SOLUTIONS }}
          BOOK_URL: ${{ vars.BOOK_URL || steps.pages.outputs.base_url }}
        run: make pdf
      - id: site
        if: env.PUBLISH == 'true'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: book
    if: needs.book.outputs.publish == 'true'
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Colab opens a notebook only from a branch. A class's edition has no such branch.
  notebooks:
    needs: book
    if: needs.book.outputs.publish == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      REMOTE: https://x-access-token:${{ github.token }}@github.com/${{ github.repository }}.git
      SOLUTIONS: ${{ vars.SOLUTIONS }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: github-pages
      - name: Replace or remove the branch
        run: |
          git init --quiet --initial-branch notebooks
          if [ "$SOLUTIONS" = yes ]; then
            tar -xf artifact.tar ./notebooks
            git add 'notebooks/*.ipynb'
            git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
              commit --quiet --message "The notebooks of $GITHUB_SHA"
            git push --force "$REMOTE" notebooks
          elif git ls-remote --exit-code --heads "$REMOTE" notebooks; then
            git push "$REMOTE" :refs/heads/notebooks
          fi
