# Builds every artifact into dist/ and publishes nothing. Run it with `make release`.
# HRTOP_REPOSITORY_URL is the repository's address; the krew and Homebrew manifests point at its releases.
version: 2
project_name: hrtop

before:
  hooks:
    - make extras

builds:
  - env: [CGO_ENABLED=0]
    # `make package` rewrites this line to build one target.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - screenshots/overview.png
      - { src: bin/extras/*, dst: extras, strip_parent: true }

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    description: Find and repair stuck Flux HelmReleases
    homepage: "{{ .Env.HRTOP_REPOSITORY_URL }}"
    maintainer: '{{ envOrDefault "HRTOP_MAINTAINER" "hrtop" }}'
    section: admin
    contents:
      - { src: /usr/bin/hrtop, dst: /usr/bin/kubectl-hrtop, type: symlink }
      - { src: /usr/bin/hrtop, dst: /usr/bin/kubectl_complete-hrtop, type: symlink }
      - { src: bin/extras/hrtop.1.gz, dst: /usr/share/man/man1/hrtop.1.gz }
      - { src: bin/extras/hrtop.bash, dst: /usr/share/bash-completion/completions/hrtop }
      - { src: bin/extras/hrtop.fish, dst: /usr/share/fish/vendor_completions.d/hrtop.fish }
      - { src: bin/extras/hrtop.zsh, dst: /usr/share/zsh/vendor-completions/_hrtop, packager: deb }
      - { src: bin/extras/hrtop.zsh, dst: /usr/share/zsh/site-functions/_hrtop, packager: rpm }
      - { src: docs, dst: /usr/share/doc/hrtop, type: tree }

krews:
  - name: hrtop
    short_description: Find and repair stuck Flux HelmReleases
    description: Shows each HelmRelease's status beside Helm's own records, says why it is stuck, and repairs it.
    homepage: "{{ .Env.HRTOP_REPOSITORY_URL }}"
    url_template: "{{ .Env.HRTOP_REPOSITORY_URL }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}"
    repository: { name: krew-index }
    skip_upload: true

homebrew_casks:
  - description: Find and repair stuck Flux HelmReleases
    homepage: "{{ .Env.HRTOP_REPOSITORY_URL }}"
    url:
      template: "{{ .Env.HRTOP_REPOSITORY_URL }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}"
    manpages: [extras/hrtop.1.gz]
    completions: { bash: extras/hrtop.bash, zsh: extras/hrtop.zsh, fish: extras/hrtop.fish }
    repository: { name: homebrew-tap }
    skip_upload: true

release:
  disable: true

changelog:
  disable: true
