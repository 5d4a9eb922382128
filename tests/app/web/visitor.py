"""A browser, as the server sees one."""

from tests.support import wait_until

STEPLESS = ("join", "hand_over", "take_back", "here", "claim", "withdraw", "answer_claim", "skip", "retry")


class Visitor:
    def __init__(self, client, token=None):
        self.client = client
        self.token = token or client.get("/api/v1/home").cookies["yahtzee_token"]
        client.cookies.clear()

    def ask(self, path, body=None, method=None, **headers):
        headers = {"cookie": f"yahtzee_token={self.token}"} | {
            k.replace("_", "-"): v for k, v in headers.items()
        }
        response = self.client.request(
            method or ("GET" if body is None else "POST"), f"/api/v1/{path}", json=body, headers=headers
        )
        self.client.cookies.clear()
        return response

    def get(self, path, body=None):
        response = self.ask(path, body)
        assert response.status_code == 200, response.text
        return response.json()

    def make(self, *seats, **fields):
        """A seat is a person's name, or `{"agent": name}`."""
        listed = [seat if isinstance(seat, dict) else {"name": seat} for seat in seats]
        return self.get("tables", {"seats": listed, **fields})["id"]

    def look(self, table):
        return self.get(f"tables/{table}")

    def attempt(self, table, do, **fields):
        step = {} if do in STEPLESS else {"step": self.look(table)["step"]}
        return self.ask(f"tables/{table}", {"do": do, **step, **fields})

    def do(self, table, do, **fields):
        response = self.attempt(table, do, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def take_turn(self, table):
        return self.do(table, "score", box=next(iter(self.do(table, "roll")["choices"])))

    def wait(self, table, condition):
        wait_until(lambda: condition(self.look(table)))
        return self.look(table)

    def follow(self, table, **headers):
        headers = {"cookie": f"yahtzee_token={self.token}"} | headers
        return self.client.websocket_connect(
            f"ws://127.0.0.1:8000/api/v1/tables/{table}/live", headers=headers
        )


def refusal(response):
    return f"{response.status_code} {response.json()['detail']}"
