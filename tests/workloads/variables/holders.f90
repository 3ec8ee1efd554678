! Each block is as many units long as the number beside its expected name.
module fields
  implicit none
  type grid
    integer :: steps
    real(8), allocatable :: heat(:)
  end type
  real(8), allocatable :: pressure(:)
contains
  subroutine start(g, count)
    type(grid), intent(out) :: g
    integer, intent(in) :: count
    allocate(g%heat(count))
    call random_number(g%heat)
  end subroutine

  subroutine work(unit)
    integer, intent(in) :: unit
    real(8), allocatable :: old(:), new(:, :)
    type(grid) :: plate
    allocate(old(unit), new(unit, 2)) ! 1 old, 2 new
    allocate(pressure(3 * unit)) ! 3 fields::pressure
    call random_number(old)
    call random_number(new)
    call random_number(pressure)
    call start(plate, 4 * unit) ! 4 plate.heat
    print *, sum(old) + sum(new) + sum(plate%heat) > 0
  end subroutine
end module

program holders
  use fields
  implicit none
  integer, volatile :: unit = 8192
  real(8), allocatable :: totals(:)
  allocate(totals(5 * unit)) ! 5 totals
  call random_number(totals)
  call work(unit)
end program
