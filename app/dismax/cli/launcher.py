"""Configures, starts and shuts down the server of `dismax serve`."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dismax.analysis.config_files import ConfigDirectory
from dismax.api.app import Application
from dismax.api.auth import AccessPolicy
from dismax.api.controls.server_controls import ServerControls
from dismax.api.local_client import LocalClient
from dismax.api.node import Node
from dismax.api.server import bind_socket, create_http_server, is_loopback, raise_open_file_limit
from dismax.cli.memory_release import schedule_memory_release
from dismax.cli.node_settings import read_node_settings, read_password_from_environment
from dismax.cli.terminal import escape_control_characters
from dismax.cluster import index_name_resolver
from dismax.cluster.async_search import delete_expired_searches
from dismax.cluster.cluster import Cluster
from dismax.cluster.indices.incomplete_indices import drop_incomplete_indices, filling_index
from dismax.cluster.maintenance import MaintenanceThread
from dismax.common.allocator import configure_allocator, use_huge_pages
from dismax.common.memory_budget import MEMORY_BUDGET, MIN_LIMIT_BYTES
from dismax.common.setting_definitions import node_settings
from dismax.common.settings import Settings
from dismax.common.units import format_byte_size, parse_bytes

# The event loop waits this long for the GIL, per busy thread, after each system call.
_GIL_SWITCH_INTERVAL_SECONDS = 0.001
_DEFAULT_DATA_DIRECTORY = Path("dismax-data")


@dataclass(frozen=True)
class ServerLauncher:
    host: str
    port: int | None
    data_directory: Path | None
    config_directory: Path | None
    in_memory: bool
    load_specs: list[str]
    demo: bool
    es_version: str
    memory_limit: str | None
    settings: list[str]
    password: str | None
    api_keys: list[str]
    no_auth: bool
    cors_origins: list[str]
    host_names: list[str]
    certificate: Path | None
    private_key: Path | None

    def run_server(self) -> None:
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(signal_number, lambda *_: sys.exit(0))
        configure_allocator()
        sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
        raise_open_file_limit()
        with _exit_on_error():
            self._apply_memory_limit()
            settings = read_node_settings(self.settings)
            port = settings.get_value(node_settings.HTTP_PORT) if self.port is None else self.port
            cluster = Cluster(es_version=self.es_version)
            cluster.config_directory = ConfigDirectory(self.config_directory)
            cluster.name = settings.get_value(node_settings.CLUSTER_NAME)
        with _exit_on_error(f"cannot listen on {self.host}:{port}: "):
            server_socket = bind_socket(self.host, port)
        with _exit_on_error():
            access = self._build_access_policy(settings, server_socket)
            controls = ServerControls(cluster) if self.in_memory else None
            app = Application(Node(cluster, LocalClient(cluster), access, controls))
            server = create_http_server(
                app, ssl_certfile=self.certificate, ssl_keyfile=self.private_key
            )
        with _exit_on_error("cannot use the TLS certificate and key: "):
            server.config.load()
        try:
            with _exit_on_error():
                data_location = self._open_storage(cluster)
                self._load_initial_data(cluster)
            with _exit_on_error(f"cannot listen on {self.host}:{port}: "):
                server_socket.listen()
            self._print_startup_message(server_socket, data_location)
            use_huge_pages()
            gc.freeze()
            schedule_memory_release(server)
            with MaintenanceThread(cluster):
                server.run([server_socket])
        finally:
            cluster.close()

    def _apply_memory_limit(self) -> None:
        if self.memory_limit is not None:
            limit_bytes = parse_bytes(self.memory_limit, "--memory-limit")
            if limit_bytes < MIN_LIMIT_BYTES:
                minimum = format_byte_size(MIN_LIMIT_BYTES)
                raise ValueError(f"--memory-limit must be at least {minimum}")
            MEMORY_BUDGET.limit_bytes = min(limit_bytes, MEMORY_BUDGET.limit_bytes)

    def _build_access_policy(
        self, settings: Settings, server_socket: socket.socket
    ) -> AccessPolicy:
        is_auth_disabled = self.no_auth or not settings.get_value(node_settings.SECURITY_ENABLED)
        password, api_keys = self.password, self.api_keys
        if password is None and not is_auth_disabled:
            password = read_password_from_environment()
        if not api_keys and "DISMAX_API_KEY" in os.environ:
            api_keys = [os.environ["DISMAX_API_KEY"]]
        origins = list(self.cors_origins)
        if settings.get_value(node_settings.CORS_ENABLED):
            origins += [
                origin.strip("\"' ")
                for origin in settings.get_value(node_settings.CORS_ALLOW_ORIGIN)
            ]
        access = AccessPolicy(password, api_keys, origins, [self.host, *self.host_names])
        if not (access.requires_credentials or is_auth_disabled or is_loopback(server_socket)):
            raise ValueError(
                f"anyone who can reach {self.host} could read and change the data: "
                "set --password, ELASTIC_PASSWORD or --api-key, or pass --no-auth"
            )
        return access

    def _open_storage(self, cluster: Cluster) -> str:
        """Attaches the data directory to `cluster`.

        Returns its location, for the startup message.
        """
        if self.in_memory:
            if self.data_directory:
                raise ValueError("--in-memory and --data are mutually exclusive")
            return "data is in memory only"
        from dismax.storage.data_directory import open_data_directory

        directory = self.data_directory or _DEFAULT_DATA_DIRECTORY
        cluster.store, cluster.state = open_data_directory(directory)
        drop_incomplete_indices(cluster)
        delete_expired_searches(cluster)
        return f"data is in {directory.resolve()}"

    def _load_initial_data(self, cluster: Cluster) -> None:
        if not (self.load_specs or self.demo):
            return
        from dismax import demo
        from dismax.cli.progress import load_with_progress
        from dismax.transfer.csv_documents import ReadOptions

        client = LocalClient(cluster)
        if self.demo and not index_name_resolver.resolve_concrete_indices(cluster, demo.INDEX_NAME):
            with filling_index(cluster, demo.INDEX_NAME):
                demo.load_index(client)
        files_by_index: dict[str, list[Path]] = {}
        for spec in self.load_specs:
            index, _, file = spec.rpartition("=")
            index = index or Path(file).name.partition(".")[0].lower()
            if index_name_resolver.resolve_concrete_indices(cluster, index):
                print(f"{index} exists, so {file} is not loaded again")
            else:
                files_by_index.setdefault(index, []).append(Path(file))
        for index, files in files_by_index.items():
            with filling_index(cluster, index):
                load_with_progress(client, index, files, None, ReadOptions())

    def _print_startup_message(self, server_socket: socket.socket, data_location: str) -> None:
        host = f"[{self.host}]" if ":" in self.host else self.host
        url = f"{'https' if self.certificate else 'http'}://{host}:{server_socket.getsockname()[1]}"
        # Testcontainers' Elasticsearch module waits for a line that ends in "] started". The lines
        # are one write, because a reader may close the pipe after the first.
        sys.stdout.write(f"dismax is listening on {url} ({data_location})\n[dismax] started\n")
        sys.stdout.flush()
        if self.demo:
            from dismax import demo

            print(demo.format_usage_hint(url), flush=True)


@contextmanager
def _exit_on_error(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) and not error.filename else error
        raise SystemExit(escape_control_characters(f"dismax: {prefix}{reason or error}")) from None
