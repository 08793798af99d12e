"""The methods that both clients have."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Concatenate, ParamSpec

from turnlog import campaign_rpcs, commands, odds_rpcs, rpcs
from turnlog.plans import Call, Step, Stream
from turnlog.v1.command_pb2 import Command
from turnlog.v1.encounter_pb2 import SubmitResponse

P = ParamSpec("P")


def _submitting(build: Callable[P, Command]) -> Call[Concatenate[str, P], SubmitResponse]:
    def plan(encounter_id: str, /, *args: P.args, **kwargs: P.kwargs) -> Step[SubmitResponse]:
        return rpcs.submit(encounter_id, build(*args, **kwargs))

    # So that `help()` shows the builder's parameters.
    first = Parameter("encounter_id", Parameter.POSITIONAL_ONLY, annotation=str)
    plan.__name__, plan.__doc__ = build.__name__, build.__doc__
    vars(plan)["__signature__"] = signature(plan).replace(
        parameters=[first, *signature(build).parameters.values()]
    )
    return Call(plan)


class Methods:
    list_systems = Call(rpcs.list_systems)
    list_rulesets = Call(rpcs.list_rulesets)
    create_encounter = Call(rpcs.create_encounter)
    get_encounter = Call(rpcs.get_encounter)
    list_encounters = Stream(rpcs.list_encounters)
    submit = Call(rpcs.submit)
    submit_stream = Stream(rpcs.submit_stream)
    list_events = Stream(rpcs.list_events)
    watch_turn_order = Stream(rpcs.watch_turn_order)
    watch_events = Stream(rpcs.watch_events)
    get_caller = Call(rpcs.get_caller)
    get_public_addresses = Call(rpcs.get_public_addresses)
    invite = Call(rpcs.invite)
    list_participants = Call(rpcs.list_participants)
    assign_combatants = Call(rpcs.assign_combatants)
    revoke = Call(rpcs.revoke)
    create_sign_in = Call(rpcs.create_sign_in)
    sign_in = Call(rpcs.sign_in)
    fork_encounter = Call(rpcs.fork_encounter)
    export_encounter = Stream(rpcs.export_encounter)
    import_encounter = Call(rpcs.import_encounter)
    import_archive = Call(rpcs.import_archive)
    delete_encounter = Call(rpcs.delete_encounter)
    back_up = Stream(rpcs.back_up)
    read_roster = Call(rpcs.read_roster)
    get_odds = Call(odds_rpcs.get_odds)
    simulate = Stream(odds_rpcs.simulate)
    search_bestiary = Call(rpcs.search_bestiary)
    get_roll20_turn_order = Call(rpcs.get_roll20_turn_order)

    create_campaign = Call(campaign_rpcs.create_campaign)
    get_campaign = Call(campaign_rpcs.get_campaign)
    list_campaigns = Stream(campaign_rpcs.list_campaigns)
    watch_campaign = Stream(campaign_rpcs.watch_campaign)
    delete_campaign = Call(campaign_rpcs.delete_campaign)
    move_encounter = Call(campaign_rpcs.move_encounter)
    find_external_id = Call(campaign_rpcs.find_external_id)
    replace_link = Call(campaign_rpcs.replace_link)
    get_join_offer = Call(campaign_rpcs.get_join_offer)
    ask_to_join = Call(campaign_rpcs.ask_to_join)
    create_account = Call(campaign_rpcs.create_account)
    list_accounts = Call(campaign_rpcs.list_accounts)
    update_account = Call(campaign_rpcs.update_account)

    add_combatants = _submitting(commands.add_combatants)
    edit_combatant = _submitting(commands.edit_combatant)
    hide = _submitting(commands.hide)
    reveal = _submitting(commands.reveal)
    remove_combatants = _submitting(commands.remove_combatants)
    set_side = _submitting(commands.set_side)
    remove_side = _submitting(commands.remove_side)
    set_group = _submitting(commands.set_group)
    remove_group = _submitting(commands.remove_group)
    configure = _submitting(commands.configure)
    start_fight = _submitting(commands.start_fight)
    declare = _submitting(commands.declare)
    roll_due = _submitting(commands.roll_due)
    choose = _submitting(commands.choose)
    record_action = _submitting(commands.record_action)
    use_action = _submitting(commands.use_action)
    overrule = _submitting(commands.overrule)
    end_turn = _submitting(commands.end_turn)
    move_on = _submitting(commands.move_on)
    move_in_order = _submitting(commands.move_in_order)
    set_initiative = _submitting(commands.set_initiative)
    reset_round = _submitting(commands.reset_round)
    end_fight = _submitting(commands.end_fight)
    roll_dice = _submitting(commands.roll_dice)
    damage = _submitting(commands.damage)
    heal = _submitting(commands.heal)
    stabilize = _submitting(commands.stabilize)
    set_vitals = _submitting(commands.set_vitals)
    set_counter = _submitting(commands.set_counter)
    apply_effect = _submitting(commands.apply_effect)
    remove_effect = _submitting(commands.remove_effect)
    drop_concentration = _submitting(commands.drop_concentration)
    add_note = _submitting(commands.add_note)
    undo = _submitting(commands.undo)
    redo = _submitting(commands.redo)
    add_entropy = _submitting(commands.add_entropy)
    rotate_seed = _submitting(commands.rotate_seed)
    rest = _submitting(commands.rest)
    set_absent = _submitting(commands.set_absent)
    save_creatures = _submitting(commands.save_creatures)
    remove_creatures = _submitting(commands.remove_creatures)
    edit_member = _submitting(commands.edit_member)
    set_joining = _submitting(commands.set_joining)
    settle_clash = _submitting(commands.settle_clash)
