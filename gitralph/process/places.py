"""Where package caches and credentials live. Places are written as `environment.locate` reads them."""

from dataclasses import dataclass


def cache(name: str) -> str:
    return f"$XDG_CACHE_HOME/{name}|~/.cache/{name}"


def config(name: str) -> str:
    return f"$XDG_CONFIG_HOME/{name}|~/.config/{name}"


def data(name: str) -> str:
    return f"$XDG_DATA_HOME/{name}|~/.local/share/{name}"


def state(name: str) -> str:
    return f"$XDG_STATE_HOME/{name}|~/.local/state/{name}"


def _runtime(*names: str) -> tuple[str, ...]:
    return tuple(f"$XDG_RUNTIME_DIR/{name}" for name in names)


# By the program that fills them. Not all of ~/.cache: shells and editors run code that they keep there.
PACKAGE_CACHES = {
    "pip": ("$PIP_CACHE_DIR|" + cache("pip"),),
    "uv": ("$UV_CACHE_DIR|" + cache("uv"),),
    "poetry": ("$POETRY_CACHE_DIR|" + cache("pypoetry"),),
    "pdm": (cache("pdm"), state("pdm")),
    "pipenv": (cache("pipenv"), data("virtualenvs")),
    "hatch": (cache("hatch"), data("hatch/env")),
    "pre-commit": ("$PRE_COMMIT_HOME|" + cache("pre-commit"), data("virtualenv")),
    "npm": ("$npm_config_cache|$NPM_CONFIG_CACHE|~/.npm", cache("node-gyp")),
    "corepack": ("$COREPACK_HOME|" + cache("node/corepack"),),
    "pnpm": ("$PNPM_HOME/store|" + data("pnpm/store"), cache("pnpm"), state("pnpm")),
    "yarn": ("$YARN_CACHE_FOLDER|" + cache("yarn"), "~/.yarn/berry"),
    "bun": ("$BUN_INSTALL/install/cache|~/.bun/install/cache",),
    "deno": ("$DENO_DIR|" + cache("deno"),),
    "playwright": (cache("ms-playwright"),),
    "cargo": ("$CARGO_HOME/registry|~/.cargo/registry", "$CARGO_HOME/git|~/.cargo/git"),
    "go": ("$GOCACHE|" + cache("go-build"), "$GOMODCACHE", "$GOPATH/pkg|~/go/pkg"),
    "golangci-lint": (cache("golangci-lint"),),
    "java": (
        "~/.m2/repository",
        "~/.m2/wrapper",
        *(
            f"$GRADLE_USER_HOME/{name}|~/.gradle/{name}"
            for name in ("caches", "wrapper", "daemon", "native", "notifications", "workers", "jdks", ".tmp")
        ),
    ),
    "sbt": ("~/.ivy2", "~/.sbt/boot", cache("coursier")),
    "dotnet": ("$NUGET_PACKAGES|~/.nuget/packages", data("NuGet")),
    "composer": (cache("composer"),),
    "bundle": ("~/.bundle/cache",),
    "mix": ("~/.hex/packages",),
    "zig": (cache("zig"),),
    "ccache": ("$CCACHE_DIR|" + cache("ccache"),),
    "sccache": ("$SCCACHE_DIR|" + cache("sccache"),),
}


@dataclass(frozen=True)
class Credentials:
    places: tuple[str, ...]
    variables: str  # a regular expression for whole names


CREDENTIALS = {
    "ssh": Credentials(
        ("~/.ssh", "$SSH_AUTH_SOCK", *_runtime("openssh_agent", "ssh-agent.socket")),
        "SSH_(AUTH_SOCK|AGENT_PID|ASKPASS|PRIVATE_KEY)",
    ),
    "gpg": Credentials(("$GNUPGHOME|~/.gnupg", "~/.password-store", *_runtime("gnupg")), "GPG_AGENT_INFO"),
    "git": Credentials(
        ("~/.git-credentials", config("git/credentials"), "~/.git-credential-cache", cache("git/credential")),
        r"GIT_(ASKPASS|TOKEN|PASSWORD)|VSCODE_GIT_\w+",
    ),
    "netrc": Credentials(("$NETRC|~/.netrc",), "NETRC"),
    "github": Credentials(
        ("$GH_CONFIG_DIR|" + config("gh"), config("hub")),
        r"(GH|GITHUB)_(\w*TOKEN|PAT)|ACTIONS_\w+_TOKEN",
    ),
    "gitlab": Credentials((config("glab-cli"),), r"(GITLAB|GLAB|GL)_\w*TOKEN|CI_JOB_TOKEN"),
    "aws": Credentials(
        ("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE"),
        r"AWS_(\w*(KEY|TOKEN|CREDENTIALS)\w*|PROFILE)",
    ),
    "google": Credentials(
        ("$CLOUDSDK_CONFIG|~/.config/gcloud", "$GOOGLE_APPLICATION_CREDENTIALS"),
        r"GOOGLE_(\w*CREDENTIALS|OAUTH_ACCESS_TOKEN)|CLOUDSDK_AUTH_\w+",
    ),
    "azure": Credentials(
        ("$AZURE_CONFIG_DIR|~/.azure",),
        r"(AZURE|ARM)_(CLIENT_(SECRET|CERTIFICATE\w*)|PASSWORD|ACCESS_KEY|FEDERATED_\w+|STORAGE_\w+)",
    ),
    "kubernetes": Credentials(("~/.kube", "$KUBECONFIG", "/run/secrets/kubernetes.io"), "KUBECONFIG"),
    "hosting": Credentials(
        ("~/.vault-token", "~/.terraform.d/credentials.tfrc.json", "~/.oci", config("doctl")),
        r"(VAULT|CLOUDFLARE|DIGITALOCEAN|HCLOUD|HEROKU|FLY|VERCEL|NETLIFY)_\w*(TOKEN|KEY)|TF_TOKEN_\w+",
    ),
    "publishing": Credentials(
        ("~/.pypirc", "$CARGO_HOME/credentials.toml|~/.cargo/credentials.toml", "~/.gem/credentials"),
        "TWINE_PASSWORD|UV_PUBLISH_(TOKEN|PASSWORD)|CARGO_REGISTRY_TOKEN",
    ),
    "docker": Credentials(
        ("$DOCKER_CONFIG|~/.docker", "/run/docker.sock", "/run/podman", *_runtime("docker.sock", "podman")),
        r"DOCKER_(AUTH_CONFIG|PASSWORD|TOKEN|CERT_PATH|HOST)",
    ),
    # Keyrings, and the services that would start a program outside the sandbox.
    "desktop": Credentials(
        (data("keyrings"), *_runtime("bus", "systemd", "keyring", "gcr")), "DBUS_SESSION_BUS_ADDRESS|TMUX"
    ),
}
