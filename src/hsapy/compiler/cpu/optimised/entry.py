"""The kernel's entry: a loop over groups, around a loop over waves, around the wave's code."""

from hsapy.abi.launch import Outcome
from hsapy.compiler.cpu.optimised import fields
from hsapy.compiler.cpu.optimised.accesses.fallback import SCRATCH
from hsapy.compiler.cpu.optimised.body import Body
from hsapy.compiler.cpu.optimised.forms import Scope
from hsapy.compiler.cpu.optimised.hoping import GIVE_UP
from hsapy.compiler.cpu.optimised.parties import keep_no_state, name_party
from hsapy.compiler.ir import operations as op

STATE_BYTES = 4  # At the start of each frame: 0 or the number at which the wave resumes, or one of these.
_ENDED = 1 << 30
_HELD = 1 << 31  # Added while a wave is at a barrier that a paused wave has yet to reach.
_PATIENCE = 64  # The turns of a waiting loop between pauses.
_LONGEST_RUN = 1024  # Groups.
_RUN_IDS = ("%run_id0", "%group_id1", "%group_id2")
_CAREFUL = "preserve_mostcc i1 @careful"
_SLOTS = ("state", "patience", "barrier_seen", "pause_seen", "resuming")
_OUTCOMES = {"%finished": Outcome.FINISHED, "%yielded": Outcome.YIELDED, "%trapped": Outcome.TRAPPED}


class Entry:
    """What a kernel without barriers or pauses does not need of this, LLVM removes."""

    def __init__(self, body: Body, sweeps: int = 1, fused: int = 1) -> None:
        self.fused = fused
        self.body = body
        self.layout = body.values.layout
        self.sweeps = sweeps
        self.turns = self.layout.waves // sweeps
        self.suspends = bool(body.resumptions)
        self.pauses = any(block.values[-1].operation is op.PAUSE for block in body.resumptions)
        self.wave_bytes = body.frames.size + -body.frames.size % 64 if self.suspends else 0
        self.rotates = any(value.attribute == ("checks", 0) for block in body.blocks for value in block.values)
        self.names_parties = self.rotates and keep_no_state(value for block in body.blocks for value in block.values)
        self.code = body.forms.new_section(None)

    def lines(self, before_return: str) -> list[str]:
        """Groups are taken in runs, each within one row of the grid."""
        code = self.code
        self._begin()
        self._find_first_group()
        code.lines += ["br label %begun", "begun:", "br label %next_run", "next_run:"]
        code.do("%run = phi i64 [%first_group, %begun], [%following_run, %run_done]")
        for axis, name in enumerate(_RUN_IDS):
            code.do(f"{name} = phi i32 [%first_id{axis}, %begun], [%following_id{axis}, %run_done]")
        code.branch(code.let("icmp ult i64 %run, %last_group"), "%start_run", "%finished")
        code.label("%start_run")
        in_row = code.let(f"zext i32 {code.let('sub i32 %count0, %run_id0')} to i64")
        length = code.let(f"call i64 @llvm.umin(i64 {in_row}, i64 {code.let('sub i64 %last_group, %run')})")
        code.do(f"%length = call i64 @llvm.umin(i64 {length}, i64 {_LONGEST_RUN})")
        code.lines += [
            "br label %next_sweep",
            "next_sweep:",
            "%sweep = phi i32 [0, %start_run], [%following_sweep, %sweep_done]",
        ]
        code.lines += [
            "br label %next_group",
            "next_group:",
            "%place = phi i64 [0, %next_sweep], [%following_place, %group_done]",
        ]
        code.do(f"%group_id0 = freeze i32 {self._enter_group('%place')}")
        code.lines += self.body.prologue(Scope.GROUP)
        self._rounds()
        self._count_groups()
        for label, outcome in _OUTCOMES.items():
            code.label(label)
            code.lines += [before_return, f"ret i32 {outcome.value}"]
        return code.lines

    def one_wave(self) -> str:
        """The function that a hopeful wave falls back on. It tells whether the wave trapped."""
        code = self.code
        self._begin()
        code.lines += self.body.prologue(Scope.GROUP)
        self._place_wave()
        code.lines += ["br label %block0", *self.body.lines(), "ended:", "ret i1 false", "trapped:", "ret i1 true"]
        parameters = "ptr %launch, ptr %slice, i32 %group_id0, i32 %group_id1, i32 %group_id2, i32 %wave"
        return "\n".join([f"define internal {_CAREFUL}({parameters}) #0 {{", *code.lines, "}"])

    def _begin(self) -> None:
        code = self.code
        code.lines += [SCRATCH, *self.body.slots, *(f"%{name}.slot = alloca i32" for name in _SLOTS)]
        code.do(f"%group_memory = inttoptr i64 {fields.slice_(code, 'group_memory')} to ptr")
        code.do(f"%frames = inttoptr i64 {fields.slice_(code, 'frames')} to ptr")
        code.do(f"%first_private = inttoptr i64 {fields.slice_(code, 'private_memory')} to ptr")
        code.do(f"%private_bytes = zext i32 {fields.launch(code, 'private_bytes')} to i64")
        code.lines += self.body.prologue(Scope.LAUNCH)

    def _find_first_group(self) -> None:
        code = self.code
        code.do(f"%first_group = freeze i64 {fields.slice_(code, 'next')}")
        code.do(f"%last_group = freeze i64 {fields.slice_(code, 'end')}")
        if self.pauses:
            code.store("i32", fields.slice_(code, "resuming"), "%resuming.slot")
            fields.set_slice(code, "resuming", 0)
        rest = "%first_group"
        for axis in range(3):
            code.do(f"%count{axis} = freeze i32 {fields.launch(code, 'group_count', axis)}")
            count = code.let(f"zext i32 %count{axis} to i64")
            first = code.let(f"urem i64 {rest}, {count}") if axis < 2 else rest
            code.do(f"%first_id{axis} = trunc i64 {first} to i32")
            rest = code.let(f"udiv i64 {rest}, {count}")

    def _enter_group(self, place: str) -> str:
        """Gives the x of the group at a place in the run."""
        code = self.code
        fields.set_slice(code, "next", group := code.let(f"add i64 %run, {place}"))
        if self.names_parties:
            name_party(code, group)
        return code.let(f"add i32 %run_id0, {code.let(f'trunc i64 {place} to i32')}")

    def _count_groups(self) -> None:
        code = self.code
        code.lines += ["group_done:", f"%following_place = add nuw nsw i64 %place, {self.fused}"]
        code.branch(code.let("icmp ult i64 %following_place, %length"), "%next_group", "%sweep_done")
        code.lines += ["sweep_done:", "%following_sweep = add nuw nsw i32 %sweep, 1"]
        goes_on = code.let(f"icmp ult i32 %following_sweep, {self.sweeps}") if self.sweeps > 1 else "false"
        code.branch(goes_on, "%next_sweep", "%run_done")
        code.lines += ["run_done:", "%following_run = add i64 %run, %length"]
        fields.set_slice(code, "next", "%following_run")
        carry = code.let("trunc i64 %length to i32")
        for axis, name in enumerate(_RUN_IDS):
            stepped = code.let(f"add i32 {name}, {carry}")
            wraps = code.let(f"icmp eq i32 {stepped}, %count{axis}")
            code.do(f"%following_id{axis} = select i1 {wraps}, i32 0, i32 {stepped}")
            carry = code.let(f"zext i1 {wraps} to i32")
        code.do("br label %next_run")

    def _give_up(self) -> None:
        """Run the wave carefully, in each of the groups that it covers."""
        code = self.code
        code.label(GIVE_UP)
        end = code.let(f"call i64 @llvm.umin(i64 %length, i64 {code.let(f'add i64 %place, {self.fused}')})")
        code.lines += [
            "br label %next_part",
            "next_part:",
            f"%part = phi i64 [%place, {GIVE_UP}], [%following_part, %part_done]",
        ]
        where = f"i32 {self._enter_group('%part')}, i32 %group_id1, i32 %group_id2, i32 %wave"
        code.branch(code.let(f"call {_CAREFUL}(ptr %launch, ptr %slice, {where})"), "%trapped", "%part_done")
        code.lines += ["part_done:", "%following_part = add i64 %part, 1"]
        code.branch(code.let(f"icmp ult i64 %following_part, {end}"), "%next_part", "%wave_done")

    def _mask_states(self, kept: int) -> None:
        code = self.code
        for wave in range(self.layout.waves):
            place = code.at("%frames", wave * self.wave_bytes)
            code.store("i32", code.let(f"and i32 {code.load('i32', place)}, {kept}") if kept else 0, place)

    def _is_set(self, slot: str) -> str:
        return self.code.let(f"icmp ne i32 {self.code.load('i32', slot)}, 0")

    def _rounds(self) -> None:
        """In each round, every wave runs until it ends or is suspended."""
        code = self.code
        if self.pauses:
            with code.unless(self._is_set("%resuming.slot"), likely=False):
                self._mask_states(0)
            code.store("i32", 0, "%resuming.slot")
        elif self.suspends:
            self._mask_states(0)
        code.lines += ["br label %round", "round:"]
        code.store("i32", 0, "%barrier_seen.slot")
        code.store("i32", 0, "%pause_seen.slot")
        code.lines += [
            "br label %next_wave",
            "next_wave:",
            "%turn = phi i32 [0, %round], [%following_turn, %wave_done]",
        ]
        self._choose_wave()
        self._enter_wave()
        code.lines += self.body.lines()
        self._leave_wave()
        if self.body.hopeful:
            self._give_up()
        code.label("%wave_done")
        code.do("%following_turn = add nuw nsw i32 %turn, 1")
        code.branch(code.let(f"icmp ult i32 %following_turn, {self.turns}"), "%next_wave", "%round_done")
        code.label("%round_done")
        code.branch(self._is_set("%pause_seen.slot"), "%yielded", "%all_arrived")
        code.label("%all_arrived")
        code.branch(self._is_set("%barrier_seen.slot"), "%release", "%group_done")
        code.label("%release")
        if self.pauses:
            self._mask_states(_HELD - 1)
        code.do("br label %round")

    def _choose_wave(self) -> None:
        code, wave = self.code, "%turn"
        if self.sweeps > 1:
            wave = code.let(f"add i32 {wave}, {code.let(f'mul i32 %sweep, {self.turns}')}")
        if self.rotates:
            ahead = code.let(f"add i32 {wave}, {fields.launch(code, 'first_wave')}")
            wave = code.let(f"urem i32 {ahead}, {self.layout.waves}")
        code.do(f"%wave = add i32 {wave}, 0")

    def _place_wave(self) -> None:
        code, wave = self.code, self.code.let("zext i32 %wave to i64")
        first_item = code.let(f"mul i64 {wave}, {self.layout.lanes}")
        code.do(f"%frame = getelementptr [{self.wave_bytes} x i8], ptr %frames, i64 {wave}")
        code.lines += self.body.frame_slots
        private_offset = code.let(f"mul i64 {first_item}, %private_bytes")
        code.do(f"%private_memory = getelementptr i8, ptr %first_private, i64 {private_offset}")
        fields.set_slice(code, "item", code.let(f"mul i32 %wave, {self.layout.lanes // self.fused}"))

    def _enter_wave(self) -> None:
        code = self.code
        self._place_wave()
        if self.fused > 1:
            code.require(code.let(f"icmp ule i64 {code.let(f'add i64 %place, {self.fused}')}, %length"), GIVE_UP)
        code.store("i32", _PATIENCE, "%patience.slot")
        cases = " ".join(f"i32 {number}, label %resume{number}" for number in self.body.resumptions.values())
        state = code.load("i32", "%frame") if self.suspends else "0"
        code.do(f"switch i32 {state}, label %idle [i32 0, label %block0 {cases}]")
        code.label("%idle")
        if self.pauses:
            held = code.let(f"and i32 {state}, {_HELD}")
            code.store(
                "i32", code.let(f"or i32 {held}, {code.load('i32', '%barrier_seen.slot')}"), "%barrier_seen.slot"
            )
        code.do("br label %wave_done")

    def _leave_wave(self) -> None:
        code = self.code
        code.label("%ended")
        if self.suspends:
            code.store("i32", _ENDED, "%frame")
        code.do("br label %wave_done")
        for label, seen, held in (("%at_barrier", "barrier", _HELD * self.pauses), ("%paused", "pause", 0)):
            code.label(label)
            code.store("i32", code.let(f"or i32 {code.load('i32', '%state.slot')}, {held}"), "%frame")
            code.store("i32", 1, f"%{seen}_seen.slot")
            code.do("br label %wave_done")
