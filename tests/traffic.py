"""What a browser's page still awaits from the Streamlit server, as read from the messages between them."""

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class Traffic:
    """The page itself says "not running" from a click until the server's first answer, so it cannot be asked."""

    def __init__(self, page):
        self.reruns_asked = 0
        self._socket = None
        self._unanswered = None
        self._has_started = False
        self._loading = []
        page.on("websocket", self._connected)
        page.on("request", self._requested)

    @property
    def is_quiet(self):
        return self._unanswered is None and not self._loading

    def wait_for_a_rerun_after(self, count, timeout):
        """Wait until the page has asked for more reruns than that."""
        while self.reruns_asked <= count:
            self._socket.wait_for_event("framesent", timeout=timeout)

    def wait_until_quiet(self, timeout):
        while self._unanswered is not None:
            self._socket.wait_for_event("framereceived", lambda _: self._unanswered is None, timeout=timeout)
        while self._loading:
            self._loading.pop().response()

    def _connected(self, socket):
        self._socket = socket
        self._loading.clear()
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _requested(self, request):
        # A widget's code is fetched when it is first shown.
        if request.resource_type == "script":
            self._loading.append(request)

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        # A fragment with a timer asks for reruns by itself, for as long as it is shown.
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.reruns_asked += 1
            self._unanswered = message.rerun_script
            self._has_started = False

    def _received(self, frame):
        if self._unanswered is None:
            return
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            fragments = message.metadata.run.fragment_ids
            if not fragments or self._unanswered.fragment_id in fragments:
                self._has_started = True
        is_finished = message.HasField("script_finished")
        if self._has_started and is_finished and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            self._unanswered = None
