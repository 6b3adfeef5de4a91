"""The kernel's entry: a loop over groups, around a loop over waves, around the wave's code."""

from hsapy.abi.launch import Outcome
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.body import Body
from hsapy.compiler.cpu.optimised.fallback import SCRATCH
from hsapy.compiler.cpu.optimised.forms import Scope
from hsapy.compiler.cpu.optimised.section import Section
from hsapy.compiler.ir import operations as op

STATE_BYTES = 4  # At the start of each frame: where the wave resumes, or one of these.
_ENDED = 1 << 30
_HELD = 1 << 31  # Added while a wave is at a barrier that a paused wave has yet to reach.
PATIENCE = 64  # The turns of a waiting loop between pauses.


class Entry:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.layout = body.values.layout
        self.suspends = bool(body.resumptions)
        self.pauses = any(block.values[-1].operation is op.PAUSE for block in body.resumptions)
        self.wave_bytes = body.frames.size + -body.frames.size % 64 if self.suspends else 0
        self.code = body.forms.new_section(None)

    def lines(self) -> list[str]:
        code = self.code
        self._begin()
        code.lines += self.body.prologue(Scope.LAUNCH)
        code.do("br label %next_group")
        code.label("%next_group")
        code.do("%group = phi i64 [%first_group, %begun], [%following, %group_counted]")
        code.lines += [
            f"%group_id{axis} = phi i32 [%first_id{axis}, %begun], [%following_id{axis}, %group_counted]"
            for axis in range(3)
        ]
        code.lines[code.lines.index("br label %next_group")] = "br label %begun\nbegun:\nbr label %next_group"
        code.do(f"br i1 {code.let('icmp ult i64 %group, %last_group')}, label %start_group, label %finished")
        code.label("%start_group")
        code.lines += self.body.prologue(Scope.GROUP)
        self._rounds()
        self._count_group()
        for label, outcome in (
            ("%finished", Outcome.FINISHED),
            ("%yielded", Outcome.YIELDED),
            ("%trapped", Outcome.TRAPPED),
        ):
            code.label(label)
            code.do(f"ret i32 {outcome.value}")
        return code.lines

    def _begin(self) -> None:
        code = self.code
        code.lines += [SCRATCH, *self.body.slots]
        code.lines += [
            f"%{name}.slot = alloca i32" for name in ("state", "patience", "barrier_seen", "pause_seen", "resuming")
        ]
        for name in ("group_memory", "frames", "private_memory"):
            code.do(
                f"%{'first_private' if name == 'private_memory' else name} = inttoptr i64 {fields.slice_(code, name)} to ptr"
            )
        code.do(f"%private_bytes = zext i32 {fields.launch(code, 'private_bytes')} to i64")
        code.do(f"%first_group = add i64 {fields.slice_(code, 'next')}, 0")
        code.do(f"%last_group = add i64 {fields.slice_(code, 'end')}, 0")
        if self.pauses:
            code.do(f"store i32 {fields.slice_(code, 'resuming')}, ptr %resuming.slot")
            fields.set_slice(code, "resuming", "0")
        rest = "%first_group"
        for axis in range(3):
            code.do(f"%count{axis} = add i32 {fields.launch(code, 'group_count', axis)}, 0")
            count = code.let(f"zext i32 %count{axis} to i64")
            code.do(f"%first_id{axis} = trunc i64 {code.let(f'urem i64 {rest}, {count}') if axis < 2 else rest} to i32")
            rest = code.let(f"udiv i64 {rest}, {count}")

    def _count_group(self) -> None:
        code, carry = self.code, "1"
        code.label("%group_done")
        code.do("%following = add i64 %group, 1")
        fields.set_slice(code, "next", "%following")
        for axis in range(3):
            stepped = code.let(f"add i32 %group_id{axis}, {carry}")
            wraps = code.let(f"icmp eq i32 {stepped}, %count{axis}")
            code.do(f"%following_id{axis} = select i1 {wraps}, i32 0, i32 {stepped}")
            carry = code.let(f"zext i1 {wraps} to i32")
        code.do("br label %group_counted")
        code.label("%group_counted")
        code.do("br label %next_group")

    def _each_state(self, change: str) -> None:
        code = self.code
        for wave in range(self.layout.waves):
            place = code.let(f"getelementptr i8, ptr %frames, i64 {wave * self.wave_bytes}")
            code.do(f"store i32 {code.let(change.format(code.let(f'load i32, ptr {place}')))}, ptr {place}")

    def _rounds(self) -> None:
        """In each round, every wave runs until it ends or is suspended."""
        code = self.code
        if self.pauses:
            with code.unless(code.let(f"icmp ne i32 {code.let('load i32, ptr %resuming.slot')}, 0")):
                self._each_state("and i32 {}, 0")
            code.do("store i32 0, ptr %resuming.slot")
        elif self.suspends:
            self._each_state("and i32 {}, 0")
        code.do("br label %round")
        code.label("%round")
        code.lines += [
            "store i32 0, ptr %barrier_seen.slot",
            "store i32 0, ptr %pause_seen.slot",
            "br label %next_wave",
        ]
        code.label("%next_wave")
        code.do("%wave = phi i32 [0, %round], [%following_wave, %wave_done]")
        self._wave()
        code.label("%wave_done")
        code.do("%following_wave = add nuw nsw i32 %wave, 1")
        code.do(
            f"br i1 {code.let(f'icmp ult i32 %following_wave, {self.layout.waves}')}, label %next_wave, label %round_done"
        )
        code.label("%round_done")
        self._branch_if_seen("pause", "%yielded", "%all_arrived")
        code.label("%all_arrived")
        self._branch_if_seen("barrier", "%release", "%group_done")
        code.label("%release")
        if self.pauses:
            self._each_state(f"and i32 {{}}, {_HELD - 1}")
        code.do("br label %round")

    def _branch_if_seen(self, what: str, taken: str, otherwise: str) -> None:
        seen = self.code.let(f"icmp ne i32 {self.code.let(f'load i32, ptr %{what}_seen.slot')}, 0")
        self.code.do(f"br i1 {seen}, label {taken}, label {otherwise}")

    def _wave(self) -> None:
        code, wave = self.code, self.code.let("zext i32 %wave to i64")
        code.do(f"%frame = getelementptr i8, ptr %frames, i64 {code.let(f'mul i64 {wave}, {self.wave_bytes}')}")
        private_offset = code.let(f"mul i64 {code.let(f'mul i64 {wave}, {self.layout.lanes}')}, %private_bytes")
        code.do(f"%private_memory = getelementptr i8, ptr %first_private, i64 {private_offset}")
        fields.set_slice(code, "item", code.let(f"mul i32 %wave, {self.layout.lanes}"))
        code.do(f"store i32 {PATIENCE}, ptr %patience.slot")
        cases = " ".join(f"i32 {number}, label %resume{number}" for number in self.body.resumptions.values())
        state = code.let("load i32, ptr %frame") if self.suspends else "0"
        code.do(f"switch i32 {state}, label %idle [i32 0, label %block0 {cases}]")
        code.label("%idle")
        if self.pauses:
            held = code.let(
                f"or i32 {code.let(f'and i32 {state}, {_HELD}')}, {code.let('load i32, ptr %barrier_seen.slot')}"
            )
            code.do(f"store i32 {held}, ptr %barrier_seen.slot")
        code.do("br label %wave_done")
        code.lines += self.body.lines()
        code.label("%ended")
        code.lines += [f"store i32 {_ENDED}, ptr %frame"] * self.suspends + ["br label %wave_done"]
        for label, what, held in (("%at_barrier", "barrier", str(_HELD * self.pauses)), ("%paused", "pause", "0")):
            code.label(label)
            code.do(f"store i32 {code.let(f'or i32 {held}, ' + code.let('load i32, ptr %state.slot'))}, ptr %frame")
            code.lines += [f"store i32 1, ptr %{what}_seen.slot", "br label %wave_done"]
