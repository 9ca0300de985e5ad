use hookledger::hook;

fn main() {
    hook::main(&hook::stop::PROGRAM);
}
