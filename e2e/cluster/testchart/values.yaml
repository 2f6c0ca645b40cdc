msg: hello
deploy: false
track: stable
