# shellcheck shell=bash

# Prints an image of one layer, as 'docker load' and 'ctr images import' take it.
# Takes its name, a directory that holds layer.tar, and the JSON that says what it runs.
image_archive() {
  local digest
  digest=$(sha256sum <"$2/layer.tar")
  printf '{"os": "linux", "architecture": "%s", "config": %s, "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "$3" "${digest%% *}" >"$2/config.json"
  printf '[{"RepoTags": ["%s"], "Config": "config.json", "Layers": ["layer.tar"]}]' "$1" >"$2/manifest.json"
  tar --create -C "$2" manifest.json config.json layer.tar
}
