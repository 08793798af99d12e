"""Java is slow to compile, so this runs only when it is named: `pytest tests/docs/check_java.py`.

On Debian it needs: default-jdk-headless protobuf-compiler libprotobuf-dev protobuf-compiler-grpc-java-plugin
libgrpc-java libprotobuf-java libnetty-java libperfmark-java libguava-java libgoogle-gson-java
libgoogle-common-protos-java libgeronimo-annotation-1.3-spec-java
"""

import json
import subprocess
from pathlib import Path

from tests.docs.generated_clients import check_that_it_follows_a_fight, generate

LIBRARIES = (
    "grpc-",
    "netty-",
    "perfmark",
    "guava",
    "gson",
    "protobuf",
    "proto-google",
    "geronimo-annotation",
)
POST = """
import java.net.URI;
import java.net.http.*;

public class Post {
  public static void main(String[] arguments) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(arguments[0] + "/turnlog.v1.EncounterService/CreateEncounter"))
        .headers("Content-Type", "application/json", "Authorization", "Bearer " + arguments[1])
        .POST(HttpRequest.BodyPublishers.ofString(arguments[2]));
    System.out.print(HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
  }
}
"""  # noqa: E501


def test_a_client_generated_for_java_follows_a_fight(server, tmp_path):
    (tmp_path / "Follow.java").write_text(generate("Java", tmp_path, server))
    jars = [jar for name in LIBRARIES for jar in Path("/usr/share/java").glob(f"{name}*.jar")]
    path = ":".join(map(str, [tmp_path / "classes", *jars]))
    sources = tmp_path.glob("generated/turnlog/v1/*.java")
    subprocess.run(["javac", "-cp", path, "-d", "classes", "Follow.java", *sources], cwd=tmp_path, check=True)
    check_that_it_follows_a_fight(server, "java", "-cp", path, "Follow")


def test_the_default_http_client_posts_json(server, tmp_path):
    (tmp_path / "Post.java").write_text(POST)
    body = json.dumps({"requestId": "from Java", "systemId": "dnd5e", "name": "Ambush"})
    answer = subprocess.check_output(["java", tmp_path / "Post.java", server.url, server.token, body])
    assert json.loads(answer)["view"]["name"] == "Ambush"
